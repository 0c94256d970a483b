//go:build !linux

package main

func widenPipe() {}

func watchReader() (stop func()) { return func() {} }
