package mcp

import (
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/greenroom/greenroom/agents"
)

// usualExtensions are for media types that package mime has several extensions for, or on a bare system none.
var usualExtensions = map[string]string{"image/jpeg": ".jpg", "audio/mpeg": ".mp3", "audio/ogg": ".ogg", "audio/wav": ".wav", "text/plain": ".txt"}

// parts gathers the text and the attachments of an answer.
type parts struct {
	texts       []string
	attachments []agents.Attachment
}

func resultOf(answer *sdk.CallToolResult) agents.Result {
	var p parts
	for _, content := range answer.Content {
		switch c := content.(type) {
		case *sdk.TextContent:
			p.texts = append(p.texts, c.Text)
		case *sdk.ImageContent:
			p.addData(fmt.Sprintf("image-%d", len(p.attachments)+1), c.MIMEType, c.Data)
		case *sdk.AudioContent:
			p.addData(fmt.Sprintf("audio-%d", len(p.attachments)+1), c.MIMEType, c.Data)
		case *sdk.EmbeddedResource:
			p.addResource(c.Resource)
		case *sdk.ResourceLink:
			p.addLink(c)
		}
	}
	if answer.StructuredContent != nil {
		p.addStructured(answer.StructuredContent, answer.Content)
	}
	result := agents.Result{Text: strings.Join(p.texts, "\n"), Attachments: p.attachments}
	if result.Text == "" && len(result.Attachments) == 0 {
		result.Text = "[The tool said nothing.]"
	}
	return result
}

func (p *parts) addResource(r *sdk.ResourceContents) {
	switch {
	case r == nil:
	case r.Blob == nil:
		source := r.URI
		if strings.HasPrefix(source, "file:") { // Paths of the host are not shown.
			source = fileName(source)
		}
		p.texts = append(p.texts, fmt.Sprintf("<%s>\n%s", source, r.Text))
	default:
		p.addData(fileName(r.URI), r.MIMEType, r.Blob)
	}
}

// addData gives the name an extension if it has none, since chat platforms go by that.
func (p *parts) addData(name, mediaType string, data []byte) {
	if len(data) > agents.MaxAttachmentBytes {
		p.texts = append(p.texts, fmt.Sprintf("[%q is left out: it is over the %d MiB limit for an attachment.]", name, agents.MaxAttachmentBytes>>20))
		return
	}
	mediaType = cmp.Or(mediaType, http.DetectContentType(data))
	if path.Ext(name) == "" {
		name += extension(mediaType)
	}
	p.attachments = append(p.attachments, agents.Attachment{Name: name, MediaType: mediaType, Data: data})
}

// addLink also shows the model the address, which other tools may take, unless it is a path of the host.
func (p *parts) addLink(link *sdk.ResourceLink) {
	attachment := agents.Attachment{Name: fileName(link.URI), MediaType: link.MIMEType}
	about := strings.TrimSpace(link.Title + " " + link.Description)
	switch address, err := url.Parse(link.URI); {
	case err != nil:
	case address.Scheme == "file" && (address.Host == "" || address.Host == "localhost") && address.Path != "":
		attachment.Path = filepath.FromSlash(address.Path)
		if filepath.VolumeName(attachment.Path[1:]) != "" { // As in file:///C:/notes.txt.
			attachment.Path = attachment.Path[1:]
		}
		p.attachments = append(p.attachments, attachment)
		if about != "" {
			p.texts = append(p.texts, attachment.Name+": "+about)
		}
		return
	case (address.Scheme == "http" || address.Scheme == "https") && address.Host != "":
		attachment.Name, attachment.URL = cmp.Or(link.Name, attachment.Name), address.String()
		p.attachments = append(p.attachments, attachment)
	}
	p.texts = append(p.texts, strings.TrimSpace(fmt.Sprintf("%s <%s> %s", link.Name, link.URI, about)))
}

// fileName returns the last part of a URI's path.
func fileName(uri string) string {
	if address, err := url.Parse(uri); err == nil {
		if name := path.Base(path.Clean("/" + address.Path)); name != "/" {
			return name
		}
	}
	return "file"
}

func extension(mediaType string) string {
	bare, _, _ := mime.ParseMediaType(mediaType)
	if usual, ok := usualExtensions[bare]; ok {
		return usual
	}
	if known, _ := mime.ExtensionsByType(bare); len(known) > 0 {
		return known[0]
	}
	return ""
}
