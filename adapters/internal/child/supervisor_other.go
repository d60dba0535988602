//go:build !linux

package child

func interruptChildren(int) bool { return false }
