package display

import "slices"

// IsPicture reports whether a file of this media type can be shown with no risk that it runs or loads anything.
func IsPicture(mediaType string) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType)
}
