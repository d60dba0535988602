package confine

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/greenroom/greenroom/adapters/internal/child"
)

// The files that the first process in the namespace is given.
const (
	executableFD = 3
	channelFD    = 4
)

// listenInside starts our own executable first. In the program's namespace, that opens a listener, hands
// it to us, and becomes the program. So no process is left to forward, and no socket is in its files.
func (b *Bridge) listenInside(p *child.Program) (done func(), err error) {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		self.Close()
		return nil, err
	}
	ours, theirs := pair[0], os.NewFile(uintptr(pair[1]), "bridge")
	p.ExtraFiles = []*os.File{self, theirs}
	p.Argv = slices.Concat([]string{fmt.Sprint("/proc/self/fd/", executableFD), bridgeArg, strconv.Itoa(b.Port)}, p.Argv)

	ended := make(chan struct{})
	var serving sync.WaitGroup
	serving.Go(func() {
		if listener := receiveListener(ours); listener != nil {
			defer listener.Close()
			serving.Go(func() { _ = b.Serve(listener) }) // It ends when the listener is closed.
			<-ended
		}
	})
	return func() {
		close(ended)
		_ = unix.Shutdown(ours, unix.SHUT_RDWR) // It ends the wait for a listener that never came.
		serving.Wait()
		unix.Close(ours)
		theirs.Close()
		self.Close()
	}, nil
}

// receiveListener returns nil if the other end sends none.
func receiveListener(channel int) net.Listener {
	control := make([]byte, unix.CmsgSpace(4))
	var size int
	for err := error(unix.EINTR); err == unix.EINTR; { //nolint:errorlint // A system call's error is not wrapped.
		_, size, _, _, err = unix.Recvmsg(channel, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	}
	messages, _ := unix.ParseSocketControlMessage(control[:size])
	if len(messages) != 1 {
		return nil
	}
	fds, _ := unix.ParseUnixRights(&messages[0])
	if len(fds) != 1 {
		return nil
	}
	file := os.NewFile(uintptr(fds[0]), "listener")
	defer file.Close()
	listener, _ := net.FileListener(file)
	return listener
}

// execBehindBridge returns only if it fails.
func execBehindBridge(port string, argv []string) error {
	unix.CloseOnExec(executableFD)
	unix.CloseOnExec(channelFD)
	listener, err := net.Listen("tcp4", "127.0.0.1:"+port)
	if err != nil {
		return err
	}
	file, err := listener.(*net.TCPListener).File()
	if err != nil {
		return err
	}
	defer file.Close()
	if err := unix.Sendmsg(channelFD, []byte{0}, unix.UnixRights(int(file.Fd())), nil, 0); err != nil {
		return fmt.Errorf("%s is for the gateway's own use: %w", bridgeArg, err)
	}
	return fmt.Errorf("the program could not start: %w", unix.Exec(argv[0], argv, os.Environ()))
}
