//go:build !linux

package main

import "os"

var stdout = os.Stdout
