//go:build unix && !linux

package child

import "syscall"

func killOnParentDeath(*syscall.SysProcAttr) {}
