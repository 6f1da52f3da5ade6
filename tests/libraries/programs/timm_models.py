"""timm: models, their transforms, and its tools for training."""

from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from timm import data, loss, optim, scheduler, utils

TOLERANCE = {"full_optimisers": 1e-6}  # Some work in float32, whatever the parameters are.
FAMILIES = {
    "test_resnet": {},
    "test_vit": {"img_size": 32},
    "test_convnext": {},
    "test_efficientnet": {},
    "swin_tiny_patch4_window7_224": {
        "img_size": 32,
        "window_size": 4,
        "embed_dim": 8,
        "depths": (2, 2),
        "num_heads": (1, 2),
    },
}


def photo(height=90, width=120):
    noise = np.random.randint(0, 256, (height // 10, width // 10, 3), np.uint8)
    return Image.fromarray(noise).resize((width, height), Image.Resampling.BICUBIC)


def trained_once(model, size, draw=torch.randn):
    """The outputs in training and afterwards, and the size of each gradient."""
    images = draw(4, 3, size, size)
    logits = model(images)
    torch.nn.functional.cross_entropy(logits, torch.arange(4)).backward()
    norms = [each.grad.norm() for each in model.parameters() if each.grad is not None]
    with torch.no_grad():
        return logits, torch.stack(norms), model.eval()(images)


def small_families():
    return {
        name: trained_once(timm.create_model(name, num_classes=5, drop_path_rate=0.2, **config), 32)
        for name, config in FAMILIES.items()
    }


def small_features_and_checkpoints():
    images = torch.randn(1, 3, 32, 32)
    features = {}
    for name, config in FAMILIES.items():
        model = timm.create_model(name, features_only=True, out_indices=(0, 1), **config).eval()
        features[name] = model(images), model.feature_info.channels()
    model = timm.create_model("test_resnet").eval()
    torch.save({"state_dict": model.state_dict()}, "model.pth")
    loaded = timm.create_model("test_resnet", checkpoint_path="model.pth").eval()
    loaded.reset_classifier(0)
    return features, repr(model), loaded(images)


def small_training_recipe():
    model = timm.create_model("test_vit", img_size=32, num_classes=5, depth=2)
    optimizer = optim.create_optimizer_v2(model, "lamb", 0.01, weight_decay=0.05, layer_decay=0.8)
    schedule = scheduler.CosineLRScheduler(optimizer, 4, warmup_t=1, warmup_lr_init=1e-3)
    mixup = data.Mixup(0.8, 1.0, num_classes=5)
    average = utils.ModelEmaV3(model, decay=0.5)
    transform = data.create_transform(
        32, is_training=True, auto_augment="rand-m9-mstd0.5", re_prob=0.5, re_mode="pixel"
    )
    losses = []
    for step in range(3):
        images, targets = mixup(
            torch.stack([transform(photo()) for _ in range(4)]), torch.arange(4)
        )
        losses.append(loss.SoftTargetCrossEntropy()(model(images), targets))
        optimizer.zero_grad()
        losses[-1].backward()
        utils.dispatch_clip_grad(list(model.parameters()), 0.1, mode="agc")
        optimizer.step()
        schedule.step(step + 1)
        average.update(model, step)
    logits = average(images)
    return losses, logits, utils.accuracy(logits, torch.arange(4), topk=(1, 3))


def small_loaders():
    for number in range(8):
        Path(folder := f"photos/{number % 2}").mkdir(parents=True, exist_ok=True)
        photo().save(f"{folder}/{number}.png")
    options = {"input_size": (3, 16, 16), "batch_size": 4, "device": torch.device("cpu")}
    training = data.create_loader(
        data.create_dataset("", "photos"),
        is_training=True,
        collate_fn=data.FastCollateMixup(0.5, 1.0, mode="elem", num_classes=2),
        use_multi_epochs_loader=True,
        **options,
    )
    evaluation = data.create_loader(data.create_dataset("", "photos"), **options)
    return [list(loader) for loader in (training, training, evaluation)]


def full_other_families():
    sizes = {
        "test_nfnet": 64,
        "test_mambaout": 64,
        "test_efficientnet_evos": 64,
        "convnextv2_atto": 64,
        "pvt_v2_b0": 64,
        "xcit_nano_12_p16_224": 64,
        "test_vit3": 160,
        "eva02_tiny_patch14_224": 224,
    }
    return {
        name: trained_once(timm.create_model(name, num_classes=5), size)
        for name, size in sizes.items()
    }


def full_checkpointing_autocast_and_resizing():
    results = []
    for name in ("test_resnet", "test_vit", "test_convnext"):
        model = timm.create_model(name, num_classes=5).to(memory_format=torch.channels_last)
        model.set_grad_checkpointing(name != "test_resnet")  # PyTorch would update its norms twice.
        results.append(trained_once(model, 160 if name == "test_vit" else 32))
        with torch.autocast("cpu"):
            results.append(model(torch.randn(1, 3, 160, 160)))
    flexible = timm.create_model("test_vit", dynamic_img_size=True, dynamic_img_pad=True)
    return results, flexible.forward_intermediates(torch.randn(1, 3, 70, 90), indices=2)


def full_pretrained_resnet():
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    transform = data.create_transform(**data.resolve_model_data_config(model))
    images = torch.stack([transform(photo(300, 400)) for _ in range(2)])
    with torch.inference_mode():
        logits = model(images)
    grey = timm.create_model("resnet18.a1_in1k", pretrained=True, in_chans=1, num_classes=5)
    backbone = timm.create_model("resnet18.a1_in1k", pretrained=True, features_only=True).eval()
    return (
        images,
        logits,
        logits.softmax(1).topk(5),
        grey.eval()(images[:, :1]),
        backbone(images[:1, :, :64, :64]),
        # In float32, rounding flips some ReLU, and moves PyTorch's own gradients by 1e-3 too.
        trained_once(model.double().train(), 64, lambda *size: torch.rand(size).double()),
    )


def full_optimisers():
    results = {}
    for name in optim.list_optimizers(exclude_filters=["fused*", "bnb*"]):
        torch.manual_seed(0)
        layers = [torch.nn.Conv2d(2, 4, 2), torch.nn.Flatten(), torch.nn.Linear(16, 3)]
        model = torch.nn.Sequential(*layers).double()
        optimizer = optim.create_optimizer_v2(model, name, lr=0.01, weight_decay=0.01)
        for _ in range(7):
            optimizer.zero_grad()
            error = model(torch.randn(5, 2, 3, 3, dtype=torch.float64)).square().mean()
            error.backward(create_graph=name == "adahessian")
            optimizer.step()
        results[name] = list(model.parameters())
    return results
