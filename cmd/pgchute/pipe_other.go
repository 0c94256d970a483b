//go:build !linux

package main

func widenPipe() {}

func exitWhenUnread() {}
