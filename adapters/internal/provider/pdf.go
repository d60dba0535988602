package provider

import (
	"net/http"
	"regexp"
)

var aboutPDFs = regexp.MustCompile(`(?i)\b(pdf|file|document)s?\b`)

// DropPDFs removes a request's PDFs, tells the model so, and reports whether there were any.
func (r *Request[S]) DropPDFs() (dropped bool) {
	for i := range r.Messages {
		m := &r.Messages[i]
		for _, pdf := range m.PDFs {
			r.unread, dropped = append(r.unread, pdf.Name), true
		}
		if len(m.PDFs) > 0 {
			m.Text += "\n(No PDF of this message is shown to you, as your model did not take it. Do not guess at its content. The person is told.)"
		}
		m.PDFs = nil
	}
	return dropped
}

// dropFiles removes the PDFs or the images, whichever more likely caused the failure.
// Nothing else shortens a PDF, so one is also dropped from a prompt that is too long.
func (r *Request[S]) dropFiles(f *Failure) bool {
	images := f.mayBeCausedByImages()
	if images && f.Says(aboutImages) && !f.Says(aboutPDFs) && dropImages(r.Messages) {
		return true
	}
	pdfs := images || f.overflows() || f.Status != http.StatusTooManyRequests && f.Says(aboutPDFs)
	return pdfs && r.DropPDFs() || images && dropImages(r.Messages)
}
