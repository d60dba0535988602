package child

import "syscall"

// killOnParentDeath has the kernel kill the program when we die, which needs no watcher.
func killOnParentDeath(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
