//go:build !linux

package main

func widenPipe() {}

func yieldToServer() {}

func watchReader() (stop func()) { return func() {} }
