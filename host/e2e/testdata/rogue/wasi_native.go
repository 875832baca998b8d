//go:build !wasip1

package main

import "errors"

func acceptSocket() error { return errors.ErrUnsupported }

func environment() string { return "" }
