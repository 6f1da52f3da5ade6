"""Where to find today what the pickles of earlier releases name by a path that is gone.

A key is an old module, or one name in it. Its value is public wherever it can be, so that it
outlasts the next move. tests/compatibility/ holds each release's pickles.
"""


def _all_in(home: str, package: str, modules: str) -> dict[str, str]:
    return {f"{package}.{module}": home for module in modules.split()}


# Those of 5f0f237.
MOVED = {
    "trepl.autograd.checking": "trepl.autograd",
    "trepl.core.toolchain": "trepl.core.codegen.toolchain",
    "trepl.debug.profiles": "trepl.debug",
    "trepl.display.pictures": "trepl",
    **_all_in("trepl", "trepl.engine", "fusion grad_mode limits ops.storage"),
    "trepl.engine.layouts": "trepl.engine.tensor.memory_format",
    "trepl.engine.ops.copying": "trepl",
    "trepl.engine.ops.copying:restore": "trepl:_rebuild_tensor",
    "trepl.engine.ops.gradients": "trepl.utils.hooks",
    **_all_in("trepl.linalg", "trepl.engine.ops", "elimination matrices norms solving spectra"),
    "trepl.engine.ops.special": "trepl.special",
    **_all_in(
        "trepl.nn.functional",
        "trepl.nn.functional",
        """adaptive_pooling affine alignment class_losses convolution distances dropping losses
        margin_losses multihead rectifiers resampling shuffling smooth_activations softmaxes
        warping""",
    ),
    **_all_in(
        "trepl.nn",
        "trepl.nn.modules",
        """_attention _cells _in_place_activations _margin_losses _parameter_containers
        _transformer_layers""",
    ),
    **_all_in("trepl.nn.modules.module", "trepl.nn.modules", "_hooks _state"),
    "trepl.nn.modules._hooks:_Entry": "trepl.nn.modules.module:_HookEntry",
    "trepl.nn.modules._state:IncompatibleKeys": "trepl.nn.modules.module:_IncompatibleKeys",
    "trepl.nn.modules._lazy_base": "trepl.nn.modules.lazy",
    "trepl.nn.modules._loss_bases": "trepl.nn.modules.loss",
    "trepl.nn.utils._reparametrizing": "trepl.nn.utils",
    "trepl.nn.utils._reparametrizing:_SpectralNorm": "trepl.nn.utils.spectral_norm:SpectralNorm",
    "trepl.nn.utils._reparametrizing:_WeightNorm": "trepl.nn.utils.weight_norm:WeightNorm",
    **_all_in(
        "trepl.optim.lr_scheduler",
        "trepl.optim.lr_scheduler",
        "base combinations cycles decays plateau",
    ),
    "trepl.utils.data.workers": "trepl.utils.data",
}
