//! The validation policy, on certificates and CRLs that rcgen made.

mod crls;
mod keys;
mod paths;
mod support;
