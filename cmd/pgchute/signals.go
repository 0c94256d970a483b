package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// lastWordsTimeout is well above what a cancelled load needs to end and to say what is in.
const lastWordsTimeout = 20 * time.Second

// cancelOnSignal returns a context that ends at SIGINT or SIGTERM.
// Should the process not end then, as when nobody reads its output, it kills itself: any exit status could mislead.
func cancelOnSignal(parent context.Context) context.Context {
	ctx, cancel := context.WithCancel(parent)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		time.Sleep(lastWordsTimeout)
		if self, err := os.FindProcess(os.Getpid()); err == nil {
			_ = self.Kill() // there is nothing else to try
		}
	}()
	return ctx
}
