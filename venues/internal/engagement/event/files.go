package event

import "slices"

// MaxAttachments is the most files that go with one reply.
const MaxAttachments = 8

// BlobID is the SHA-256 of a stored file, in hexadecimal.
type BlobID string

// Attachment is a file. It has a Blob or a URL; with neither, only its name is known.
type Attachment struct {
	Name      string `json:"name"`
	MediaType string `json:"mediaType,omitempty"`
	Size      int64  `json:"size,omitzero"`
	Blob      BlobID `json:"blob,omitempty"`
	URL       string `json:"url,omitempty"`
	// Path is where in the workspace it was read, if a tool named it so.
	Path string `json:"path,omitempty"`
}

// FileVersion is a file of the workspace at one time.
type FileVersion struct {
	Path    string `json:"path"`
	Version string `json:"version"`
}

// Files are the attachments of one reply.
type Files struct {
	Attached []Attachment `json:"attached,omitempty"`
	// LeftOut names those past MaxAttachments.
	LeftOut []string `json:"leftOut,omitempty"`
}

// IsZero reports whether there is nothing to attach or to mention.
func (f Files) IsZero() bool { return len(f.Attached) == 0 && len(f.LeftOut) == 0 }

// With returns f and more together, each file once. A later reading of a path replaces an earlier one.
func (f Files) With(more Files) Files {
	all := Files{Attached: slices.Clone(f.Attached), LeftOut: slices.Concat(f.LeftOut, more.LeftOut)}
	for _, a := range more.Attached {
		switch i := slices.IndexFunc(all.Attached, func(b Attachment) bool { return a == b || a.Path != "" && a.Path == b.Path }); {
		case i >= 0:
			all.Attached[i] = a
		case len(all.Attached) < MaxAttachments:
			all.Attached = append(all.Attached, a)
		default:
			all.LeftOut = append(all.LeftOut, a.Name)
		}
	}
	return all
}
