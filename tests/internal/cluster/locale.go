package cluster

import (
	"fmt"
	"os/exec"
	"path/filepath"
)

// compileLocale gives the server a locale of its own for a language, which the machine need not have generated.
func (c *Cluster) compileLocale(language string) error {
	if language == "" {
		return nil
	}
	c.locales = filepath.Join(c.root, "locales")
	if err := makePublicDir(c.locales); err != nil {
		return err
	}
	cmd := exec.Command("localedef", "-i", language, "-f", "UTF-8", filepath.Join(c.locales, language+".UTF-8"))
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("compile locale %s, which takes Debian's package locales: %w\n%s", language, err, out)
	}
	return c.Share(c.locales)
}
