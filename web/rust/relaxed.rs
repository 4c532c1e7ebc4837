//! Gives the CPU backend the loop that `src/relaxed.ts` has loaded.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "#host")]
extern "C" {
    #[wasm_bindgen(js_name = relaxedLoop)]
    fn relaxed_loop(size: usize, rows: *const u8, panel: *const u8, depth: usize, sums: *mut u8);
}

/// Makes matrix products call it from now on.
#[wasm_bindgen(js_name = installRelaxedLoop)]
pub fn install_relaxed_loop() {
    warpweft_cpu::install_relaxed_loop(|size, rows, panel, depth, sums| {
        relaxed_loop(size, rows.as_ptr().cast(), panel, depth, sums);
    });
}
