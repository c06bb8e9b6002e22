//! A retargetable compiler back end.
