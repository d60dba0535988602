package child

import (
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// group is a program and its descendants, in a job that ends when its handle closes: also when we die.
type group struct {
	program *os.Process
	job     windows.Handle
}

// newGroup holds only the program where the system refuses a job.
func newGroup() *group {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return &group{}
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, _ = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return &group{job: job}
}

// attributes keep the console's Ctrl+C from the program.
func (g *group) attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func (g *group) adopt(program *os.Process) {
	g.program = program
	_ = program.WithHandle(func(process uintptr) {
		_ = windows.AssignProcessToJobObject(g.job, windows.Handle(process))
	})
}

// interrupt kills the program, since Windows has no gentler signal that every program handles.
func (g *group) interrupt() { _ = g.program.Kill() }

func (g *group) kill() {
	if g.job != 0 {
		_ = windows.CloseHandle(g.job)
	}
}
