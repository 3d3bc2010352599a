//! The public interface, against a plain model and a stored key file.

mod fixture;
mod model;
mod sets;
mod signatures;
