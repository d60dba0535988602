package child

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// interruptChildren asks the process groups that pid's children lead to stop, and reports whether there was one.
func interruptChildren(pid int) (sent bool) {
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	for field := range strings.FieldsSeq(string(children)) {
		if id, err := strconv.Atoi(field); err == nil && id > 1 && syscall.Kill(-id, syscall.SIGTERM) == nil {
			sent = true
		}
	}
	return sent
}
