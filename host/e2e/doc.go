// Package e2e tests the host's promises through the built binary, with a skill
// that tries to break them and stand-ins that record what got through.
package e2e
