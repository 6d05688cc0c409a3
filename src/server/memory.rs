//! Gives the memory of finished checks back to the system.

/// glibc keeps what is freed, in each thread's own heap. After a few checks of a large project, an
/// idle server would hold several times what one of them needs.
pub fn release() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call takes no pointer, and may be made from any thread.
    unsafe {
        libc::malloc_trim(0);
    }
}
