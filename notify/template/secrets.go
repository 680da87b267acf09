package template

import (
	"regexp"
	"slices"
	"strings"
)

// minSecretLength spares short words such as "error", without which a reply could not be read.
const minSecretLength = 8

var word = regexp.MustCompile(`[\w.~+-]+`)

// Secrets lists what in the template's strings could be a key: each fixed text, and each word of one.
func (t *Template) Secrets() (secrets []string) {
	for _, p := range t.parts {
		for _, s := range p.text {
			secrets = append(secrets, strings.TrimSpace(s.literal))
			secrets = append(secrets, word.FindAllString(s.literal, -1)...)
		}
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < minSecretLength })
}
