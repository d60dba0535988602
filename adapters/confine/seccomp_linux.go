package confine

import (
	"errors"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets in the kernel's struct seccomp_data. Those of arguments are of their low halves.
const (
	offsetNumber       = 0
	offsetArchitecture = 4
	offsetArg0         = 16
	offsetArg1         = 24
)

const (
	// x32Calls is where the numbers of x86-64's second system call table begin.
	x32Calls = 0x40000000
	// socketTypeMask takes flags such as SOCK_CLOEXEC off a socket's type.
	socketTypeMask = 0xf
)

// architectures are little-endian, and have no socketcall(2), whose arguments a filter cannot see.
var architectures = map[string]uint32{
	"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "riscv64": unix.AUDIT_ARCH_RISCV64,
}

type filter = []unix.SockFilter

// restrictSystemCalls denies the calling thread what Landlock of that ABI version cannot.
func restrictSystemCalls(abi int, network bool) error {
	architecture, known := architectures[runtime.GOARCH]
	if !known {
		return errors.New("there is no filter for " + runtime.GOARCH)
	}
	allow, deny, absent := verdict(unix.SECCOMP_RET_ALLOW), fail(unix.EACCES), fail(unix.ENOSYS)

	socket, socketPair := load(offsetArg0), allow
	if network {
		socket = slices.Concat(socket, when(unix.AF_INET, allow), when(unix.AF_INET6, allow), when(unix.AF_NETLINK, allow))
	}
	if abi >= abiUnixSockets {
		socket = slices.Concat(socket, when(unix.AF_UNIX, allow))
	} else {
		// A Unix socket could reach Docker, systemd or the database. So could one of a datagram pair.
		socketPair = slices.Concat(load(offsetArg1), filter{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: socketTypeMask}},
			when(unix.SOCK_STREAM, allow), when(unix.SOCK_SEQPACKET, allow), deny)
	}
	truncate := allow
	if abi < abiTruncate {
		truncate = deny
	}

	program := slices.Concat(
		load(offsetArchitecture),
		filter{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: architecture, Jt: 1}}, absent,
		load(offsetNumber),
		filter{{Code: unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K, K: x32Calls, Jf: 1}}, absent,
		when(unix.SYS_SOCKET, slices.Concat(socket, deny)),
		when(unix.SYS_SOCKETPAIR, socketPair),
		when(unix.SYS_TRUNCATE, truncate),
		when(unix.SYS_IO_URING_SETUP, absent), // A ring can open sockets with no system call.
		when(unix.SYS_KEYCTL, absent), when(unix.SYS_ADD_KEY, absent), when(unix.SYS_REQUEST_KEY, absent),
		allow,
	)
	header := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&header))); errno != 0 {
		return errno
	}
	return nil
}

func load(offset uint32) filter {
	return filter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

func verdict(value uint32) filter { return filter{{Code: unix.BPF_RET | unix.BPF_K, K: value}} }

func fail(errno unix.Errno) filter { return verdict(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// when runs then, which ends in a verdict, if the loaded word equals value.
func when(value uint32, then filter) filter {
	return append(filter{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jf: uint8(len(then))}}, then...)
}
