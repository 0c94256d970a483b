package source

import (
	"strings"
	"unicode/utf8"
)

// cutScheme divides a URL at its "://".
func cutScheme(arg string) (scheme, rest string, isURL bool) {
	// Joining paths drops one of the slashes. That gives no valid URL, but its password is still a secret.
	scheme, rest, found := strings.Cut(arg, ":/")
	if found && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https")) {
		return scheme, strings.TrimPrefix(rest, "/"), true
	}
	scheme, rest, found = strings.Cut(arg, "://")
	// One letter is a drive of Windows.
	return scheme, rest, found && utf8.RuneCountInString(scheme) > 1 && !strings.Contains(scheme, "/")
}

// IsURL reports whether an argument has a scheme, which need not be one that can be read.
func IsURL(arg string) bool {
	_, _, isURL := cutScheme(arg)
	return isURL
}

// Redact returns an argument as it may be shown and stored: a URL loses its user, password, query and fragment.
// pgchute._redact in sql/load/secrets.sql does the same, since a load is recorded even if the binary cannot run.
func Redact(arg string) string {
	scheme, rest, isURL := cutScheme(arg)
	if !isURL {
		return arg
	}
	rest = withoutUser(rest)
	return scheme + "://" + rest[:queryAt(scheme, rest)]
}

// withoutUser takes what follows a URL's scheme.
func withoutUser(rest string) string {
	// What follows a colon and is no port is a password, even if it holds a / or ? that should have been escaped.
	if name, after, found := strings.Cut(authorityOf(rest), ":"); found && !strings.ContainsAny(name, "@[") {
		if isPort := after != "" && strings.Trim(after, "0123456789") == ""; !isPort {
			rest = rest[strings.IndexByte(rest, '@')+1:]
		}
	}
	return rest[strings.LastIndexByte(authorityOf(rest), '@')+1:]
}

func authorityOf(rest string) string { return rest[:indexOrEnd(rest, "/?#")] }

// queryAt returns where the query or the fragment starts in the rest of a URL, or else its length.
func queryAt(scheme, rest string) int {
	if !strings.EqualFold(scheme, "s3") {
		return indexOrEnd(rest, "?#")
	}
	// In a key, # is a character like any other. ? is a wildcard, unless a name and = follow it.
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	for at := range len(rest) - 1 {
		if rest[at] == '?' && strings.IndexByte(letters, rest[at+1]) >= 0 &&
			strings.HasPrefix(strings.TrimLeft(rest[at+1:], letters+"0123456789_-"), "=") {
			return at
		}
	}
	return len(rest)
}

// cutPath divides an argument around its path. Only a URL has anything before or after that.
func cutPath(arg string) (before, path, after string) {
	scheme, rest, isURL := cutScheme(arg)
	if !isURL {
		return "", arg, ""
	}
	rest = withoutUser(rest)
	end := queryAt(scheme, rest)
	start := indexOrEnd(rest[:end], "/")
	return arg[:len(arg)-len(rest)+start], rest[start:end], rest[end:]
}

func indexOrEnd(s, chars string) int {
	if at := strings.IndexAny(s, chars); at >= 0 {
		return at
	}
	return len(s)
}
