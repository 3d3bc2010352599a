//! The validation policy, on certificates and CRLs that rcgen made.

mod batches;
mod crls;
mod keys;
mod paths;
mod support;
