//go:build !unix

package main

// checkWritable always passes: on this system, only a write could tell.
func checkWritable(string) error { return nil }
