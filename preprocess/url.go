package preprocess

import "github.com/pgchute/pgchute/preprocess/internal/source"

// IsURL reports whether a source has a scheme, as in https://, and so is no path.
func IsURL(arg string) bool { return source.IsURL(arg) }

// Redact returns a source as it may be shown and stored: a URL loses its user, password, query and fragment.
func Redact(arg string) string { return source.Redact(arg) }
