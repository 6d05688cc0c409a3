//! The chain through hosts: what their commands start, and which machines those get to.

pub mod calls;
mod packages;
mod route;
mod visits;

pub use self::route::{Route, route};
pub use self::visits::whereabouts;
