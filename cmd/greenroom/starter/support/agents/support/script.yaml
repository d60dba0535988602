# Played in place of a model when the venues file names none. See docs/configuration.md.
- read_file: {path: faq.md}
  as: faq
- reply: "A scripted answer. A model would answer from these documents:\n\n{{faq}}"
