//! Generates the type `Rule`, as the product's build does.

#[path = "../build.rs"]
mod product;

fn main() {
    std::env::set_current_dir("..").expect("the product lies above");
    product::main();
}
