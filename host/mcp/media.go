package mcp

import (
	"encoding/json"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillhost/skillhost/internal/display"
)

// maxMedia is the size of a result up to which its pictures and sound are passed on as such.
const maxMedia = 8 << 20

// mediaIn returns the parts of a plugin's tool result that has pictures or sound, or nil.
// A resource, a link or an SVG leaves the result as JSON, since a client might load what it points to.
func mediaIn(output json.RawMessage) []sdk.Content {
	var result struct {
		Content []struct {
			Type, Text, MIMEType string
			Data                 []byte
		}
	}
	if len(output) > maxMedia || json.Unmarshal(output, &result) != nil {
		return nil
	}
	var parts []sdk.Content
	var textLength, media int
	for _, part := range result.Content {
		switch {
		case part.Type == "text":
			parts, textLength = append(parts, &sdk.TextContent{Text: part.Text}), textLength+len(part.Text)
		case part.Type == "image" && display.IsPicture(part.MIMEType):
			parts, media = append(parts, &sdk.ImageContent{Data: part.Data, MIMEType: part.MIMEType}), media+1
		case part.Type == "audio" && strings.HasPrefix(part.MIMEType, "audio/"):
			parts, media = append(parts, &sdk.AudioContent{Data: part.Data, MIMEType: part.MIMEType}), media+1
		default:
			return nil
		}
	}
	if media == 0 || textLength > MaxResult {
		return nil
	}
	return parts
}
