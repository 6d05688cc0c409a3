//! The seccomp filter: the system calls that a probe may make. All others fail with `ENOSYS`,
//! among them io_uring, ptrace, System V IPC, mounts, key rings, and whatever Linux adds later.
//!
//! It is assembled here because seccompiler has no action that notifies a supervisor.

use std::io;
use std::mem::offset_of;
use std::os::fd::{FromRawFd, OwnedFd};

use libc::*;
use rustix::process::getpid;
use rustix::thread::gettid;

use super::Unavailable;
use super::seccomp_notify::Listener;

#[cfg(target_arch = "x86_64")]
const AUDIT_ARCH: u32 = 0xC000_003E;
#[cfg(target_arch = "aarch64")]
const AUDIT_ARCH: u32 = 0xC000_00B7;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
compile_error!("the sandbox knows the system calls of x86-64 and AArch64 only");

/// The libc crate lacks this on some targets. The number is the same on all.
pub const FCHMODAT2: c_long = 452;
const PR_GET_AUXV: c_int = 0x4155_5856;

/// These touch only the caller, its descriptors, or files that Landlock or the namespace allows.
#[rustfmt::skip]
const HARMLESS: &[c_long] = &[
    SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_lseek, SYS_close,
    SYS_close_range, SYS_dup, SYS_dup3, SYS_pipe2, SYS_splice, SYS_copy_file_range, SYS_ftruncate,
    SYS_fsync, SYS_fdatasync, SYS_flock, SYS_ppoll, SYS_pselect6, SYS_eventfd2, SYS_epoll_create1,
    SYS_epoll_ctl, SYS_epoll_pwait, SYS_getpeername, SYS_getsockname,

    SYS_fstat, SYS_newfstatat, SYS_statx, SYS_statfs, SYS_fstatfs, SYS_faccessat, SYS_faccessat2,
    SYS_readlinkat, SYS_getdents64, SYS_getcwd, SYS_chdir, SYS_fchdir, SYS_umask, SYS_mkdirat,
    SYS_mknodat, SYS_unlinkat, SYS_renameat2, SYS_linkat, SYS_symlinkat,

    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_futex,
    SYS_rseq, SYS_getrandom,

    SYS_execve, SYS_execveat, SYS_exit, SYS_exit_group, SYS_wait4, SYS_waitid,
    SYS_getpid, SYS_getppid, SYS_gettid, SYS_getpgid, SYS_getsid, SYS_getpriority, SYS_getrusage,
    SYS_sched_yield, SYS_sched_getaffinity, SYS_times, SYS_uname, SYS_sysinfo,

    SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid, SYS_getresuid, SYS_getresgid, SYS_getgroups,
    SYS_setuid, SYS_setgid, SYS_setresuid, SYS_setresgid,

    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigsuspend, SYS_rt_sigpending,
    SYS_rt_sigtimedwait, SYS_sigaltstack, SYS_restart_syscall,

    SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_nanosleep, SYS_clock_nanosleep,
    SYS_getitimer, SYS_setitimer, SYS_timer_create, SYS_timer_settime, SYS_timer_delete,
];

/// Older spellings of the same, which AArch64 never had.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const HARMLESS_ON_THIS_ARCH: &[c_long] = &[
    SYS_dup2, SYS_pipe, SYS_poll, SYS_select, SYS_epoll_wait, SYS_stat, SYS_lstat, SYS_access,
    SYS_readlink, SYS_creat, SYS_mkdir, SYS_mknod, SYS_rmdir, SYS_unlink, SYS_rename, SYS_renameat,
    SYS_link, SYS_symlink, SYS_getpgrp, SYS_getrlimit, SYS_setrlimit, SYS_pause, SYS_alarm,
    SYS_time, SYS_arch_prctl,
];
/// `renameat`, `getrlimit` and `setrlimit`, which the libc crate does not name on every target.
#[cfg(target_arch = "aarch64")]
const HARMLESS_ON_THIS_ARCH: &[c_long] = &[38, 163, 164];

/// Not `clone3`, whose flags a filter cannot read. libc falls back on `clone`.
const FORKS: &[c_long] = &[
    SYS_clone,
    #[cfg(target_arch = "x86_64")]
    SYS_fork,
    #[cfg(target_arch = "x86_64")]
    SYS_vfork,
];

/// With one of these, glibc and musl begin each new process, thread and program. Processes are
/// counted here and not at the fork, because a signal interrupts a call that waits for the warden:
/// when one part of a pipeline exits, dash would fail to start the next with "Cannot fork".
pub const FIRST_CALLS: &[c_long] = &[SYS_set_robust_list, SYS_set_tid_address];

/// What the C library's `access` calls, and the index of the path. The mode comes next.
#[cfg(target_arch = "x86_64")]
pub const ACCESS_CHECK: (c_long, usize) = (SYS_access, 0);
#[cfg(target_arch = "aarch64")]
pub const ACCESS_CHECK: (c_long, usize) = (SYS_faccessat, 1);

/// Each has its target first.
pub const SIGNALS: &[c_long] = &[SYS_kill, SYS_tkill, SYS_tgkill];

/// Landlock does not cover these. A read-only mount does.
#[rustfmt::skip]
const METADATA_CHANGES: &[c_long] = &[
    SYS_fchmod, SYS_fchmodat, FCHMODAT2, SYS_fchown, SYS_fchownat, SYS_utimensat,
    #[cfg(target_arch = "x86_64")] SYS_chmod,
    #[cfg(target_arch = "x86_64")] SYS_chown,
    #[cfg(target_arch = "x86_64")] SYS_lchown,
];

/// Tools take `EOPNOTSUPP` for a file system without these features, and go on in silence.
#[rustfmt::skip]
const UNSUPPORTED: &[c_long] = &[
    SYS_getxattr, SYS_lgetxattr, SYS_fgetxattr, SYS_listxattr, SYS_llistxattr, SYS_flistxattr,
    SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_removexattr, SYS_lremovexattr,
    SYS_fremovexattr, SYS_fallocate,
];

/// Each with the index of its flags.
const OPENS: &[(c_long, usize)] = &[
    (SYS_openat, 2),
    #[cfg(target_arch = "x86_64")]
    (SYS_open, 1),
];

/// Not `O_ACCMODE`, into which musl counts `O_PATH`.
const ACCESS_MODE: c_int = O_WRONLY | O_RDWR;

const ALLOW: u32 = SECCOMP_RET_ALLOW;
const NOTIFY: u32 = SECCOMP_RET_USER_NOTIF;

const fn fail(error: c_int) -> u32 {
    SECCOMP_RET_ERRNO | error as u32
}

/// Who keeps a probe's signals from processes outside.
#[derive(Clone, Copy)]
pub enum Signals {
    /// Landlock or a namespace.
    HeldByKernel,
    Supervised,
}

/// Confines this thread, which Landlock confines already.
pub(super) fn install_with_listener(signals: Signals) -> Result<Listener, Unavailable> {
    let mut policy = policy(signals, NOTIFY);
    let program = policy.program();
    let install = |flags: c_ulong| {
        // Without `SPEC_ALLOW`, kernels before 5.16 turn on Spectre mitigations that slow the probe.
        let flags = flags | SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        // SAFETY: `program` points into a live vector, and the result is a descriptor of our own.
        unsafe {
            match syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program) {
                ..0 => Err(io::Error::last_os_error()),
                listener => Ok(OwnedFd::from_raw_fd(listener as c_int)),
            }
        }
    };
    let holding = install(SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).map(|it| Listener::new(it, true));
    holding.or_else(|_| install(0).map(|it| Listener::new(it, false))).map_err(|error| {
        Unavailable(match error.raw_os_error() {
            Some(EBUSY) => "another program has the one seccomp listener (as in WSL2 with \
                `networkingMode=mirrored`, or in LXD with system call interception)"
                .to_owned(),
            _ => format!("the kernel gives no seccomp listener ({error})"),
        })
    })
}

/// Confines this thread, in a namespace that has no other processes and no writable host files.
pub fn install_in_namespace() -> io::Result<()> {
    let mut policy = policy(Signals::HeldByKernel, ALLOW);
    let program = policy.program();
    // SAFETY: `program` points into a live vector. Every kernel with seccomp has this older call.
    match unsafe { prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER as c_ulong, &program) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// The first rule that fits a call decides. `supervised` is the action for the calls that need the
/// warden outside a namespace.
fn policy(signals: Signals, supervised: u32) -> Bpf {
    let (warden, launcher) = (getpid().as_raw_nonzero().get(), gettid().as_raw_nonzero().get());
    let mut program = Bpf::for_this_architecture();

    // Before Linux 6.2, Landlock lets an open that asks for no write access empty any file.
    for &(open, flags) in OPENS {
        program.rule(open, &[bits(flags, O_TRUNC | ACCESS_MODE, O_TRUNC)], fail(EACCES));
        program.rule(open, &[bits(flags, ACCESS_MODE, ACCESS_MODE)], fail(EACCES));
        program.rule(open, &[], ALLOW);
    }

    // Not locks that block others' opens, nor owners to whom the kernel would send signals.
    let locks = [F_GETLK, F_SETLK, F_SETLKW];
    for command in
        [F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL].iter().chain(&locks)
    {
        program.rule(SYS_fcntl, &[equals(1, *command)], ALLOW);
    }
    program.rule(SYS_fcntl, &[], fail(EINVAL));
    for request in [FIONREAD, FIONBIO, FIOCLEX, FIONCLEX] {
        program.rule(SYS_ioctl, &[equals(1, request as c_int)], ALLOW);
    }
    program.rule(SYS_ioctl, &[], fail(ENOTTY));

    // uutils, Ubuntu's coreutils, read their own auxiliary vector at start, and panic if they cannot.
    program.rule(SYS_prctl, &[equals(0, PR_GET_AUXV)], ALLOW);

    // These can name another process; 0 is the caller.
    program.rule(SYS_prlimit64, &[equals(0, 0)], ALLOW);
    program.rule(SYS_setpriority, &[equals(0, PRIO_PROCESS as c_int), equals(1, 0)], ALLOW);

    // `set -m` and `timeout` need groups of their own. The session identifies a run.
    program.rule(SYS_setpgid, &[equals(1, warden)], fail(EPERM));
    program.all(&[SYS_setsid, SYS_truncate], fail(EPERM));
    program.all(&[SYS_socket, SYS_socketpair], fail(EACCES));
    program.all(UNSUPPORTED, fail(EOPNOTSUPP));

    // Without capabilities, a user namespace is the only way to any other.
    for flag in [CLONE_NEWUSER, CLONE_PARENT] {
        program.rule(SYS_clone, &[bits(0, flag, flag)], fail(EPERM));
    }
    program.all(FORKS, ALLOW);

    // The kernel counts the launcher as inside, and a signal to it would reach the whole warden.
    for &call in SIGNALS {
        for target in [warden, launcher, -warden, -1] {
            program.rule(call, &[equals(0, target)], fail(ESRCH));
        }
    }
    match signals {
        Signals::HeldByKernel => program.all(SIGNALS, ALLOW),
        Signals::Supervised => program.all(SIGNALS, supervised),
    }
    program.all(&[SYS_setpgid], supervised);
    program.all(FIRST_CALLS, supervised);
    program.all(METADATA_CHANGES, supervised);
    program.rule(ACCESS_CHECK.0, &[equals(ACCESS_CHECK.1 + 1, W_OK)], supervised);

    program.all(HARMLESS, ALLOW);
    program.all(HARMLESS_ON_THIS_ARCH, ALLOW);
    program.push(BPF_RET, fail(ENOSYS), 0);
    program
}

/// A test of an `int` argument, which is the lower half of its register.
struct ArgumentTest {
    argument: usize,
    mask: c_int,
    value: c_int,
}

fn bits(argument: usize, mask: c_int, value: c_int) -> ArgumentTest {
    ArgumentTest { argument, mask, value }
}

fn equals(argument: usize, value: c_int) -> ArgumentTest {
    ArgumentTest { argument, mask: !0, value }
}

/// Classic BPF. Between rules, the accumulator holds the number of the call.
struct Bpf(Vec<sock_filter>);

impl Bpf {
    /// A call in another architecture's numbering, as by `int 0x80`, ends the process.
    fn for_this_architecture() -> Bpf {
        let mut program = Bpf(Vec::new());
        program.load(offset_of!(seccomp_data, arch));
        let code = (BPF_JMP | BPF_JEQ) as u16;
        program.0.push(sock_filter { code, jt: 1, jf: 0, k: AUDIT_ARCH });
        program.push(BPF_RET, SECCOMP_RET_KILL_PROCESS, 0);
        program.load(offset_of!(seccomp_data, nr));
        program
    }

    fn program(&mut self) -> sock_fprog {
        sock_fprog { len: self.0.len() as u16, filter: self.0.as_mut_ptr() }
    }

    fn all(&mut self, calls: &[c_long], action: u32) {
        for &call in calls {
            self.rule(call, &[], action);
        }
    }

    fn rule(&mut self, call: c_long, conditions: &[ArgumentTest], action: u32) {
        const CONDITION_LENGTH: usize = 3;
        let reloads = usize::from(!conditions.is_empty());
        let length = CONDITION_LENGTH * conditions.len() + 1 + reloads;
        self.push(BPF_JMP | BPF_JEQ, call as u32, length);
        for (index, condition) in conditions.iter().enumerate() {
            let later = conditions.len() - index - 1;
            self.load(offset_of!(seccomp_data, args) + size_of::<u64>() * condition.argument);
            self.push(BPF_ALU | BPF_AND, condition.mask as u32, 0);
            self.push(BPF_JMP | BPF_JEQ, condition.value as u32, CONDITION_LENGTH * later + 1);
        }
        self.push(BPF_RET, action, 0);
        if !conditions.is_empty() {
            self.load(offset_of!(seccomp_data, nr));
        }
    }

    fn load(&mut self, offset: usize) {
        self.push(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0);
    }

    fn push(&mut self, code: u32, operand: u32, skip_if_false: usize) {
        self.0.push(sock_filter { code: code as u16, jt: 0, jf: skip_if_false as u8, k: operand });
    }
}
