//! Brings into a survey the denied entries of shared files, such as a server, that nobody declared.

use crate::base::error::Result;
use crate::hermes::home;
use crate::kinds;
use crate::model::{Address, Profile, TypedAddress};
use crate::resource::{Deny, Layout};

/// Each address that is denied by its exact name, in each profile that it means.
pub fn addresses(deny: &Deny, layout: &Layout) -> Result<Vec<Address>> {
    let mut addresses = Vec::new();
    for typed in
        deny.addresses.iter().filter_map(|text| TypedAddress::parse(text, kinds::ids()).ok())
    {
        let named = home::profiles(&layout.root)?.into_iter().map(Profile::Named);
        addresses.extend(
            [Profile::Default]
                .into_iter()
                .chain(named)
                .map(|profile| typed.clone().within(Some(&profile))),
        );
    }
    // Skills and plugins are found by their files.
    addresses.retain(|address| !kinds::is_package(address.kind) && layout.home(address).is_dir());
    Ok(addresses)
}
