// Package e2e tests setting up, moving in and keeping data through the built binary.
package e2e
