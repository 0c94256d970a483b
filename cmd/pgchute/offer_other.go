//go:build !linux

package main

import "os"

func offer(p []byte) (int, error) { return os.Stdout.Write(p) }
