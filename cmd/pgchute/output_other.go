//go:build !linux

package main

import "os"

type output struct{}

func (output) Write(p []byte) (int, error) { return os.Stdout.Write(p) }
