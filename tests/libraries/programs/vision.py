"""torchvision: data sets, both generations of transforms, models, drawing and operators."""

import contextlib
import copy
import hashlib
import io
import pickle
import struct
from pathlib import Path

import numpy as np
import PIL.Image
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader
from torchvision import datasets, models, ops, transforms, tv_tensors, utils
from torchvision.transforms import InterpolationMode, v2

HEIGHT, WIDTH = 22, 30
BOXES = [[2.0, 3, 14, 12], [10, 1, 29, 20], [0, 15, 6, 21]]


def pixels(*sizes):
    return np.random.randint(0, 256, sizes or (HEIGHT, WIDTH, 3), np.uint8)


def picture():
    return torch.from_numpy(pixels()).permute(2, 0, 1).contiguous()


def comparable(value, exact=True):
    """Pictures as arrays, and boxes with their format.

    Bytes that were computed in floats round either way near a half. So unless they are `exact`,
    they are raised until the tolerance is two levels, and their mean shows that few differ.
    """
    if not exact and isinstance(value, torch.Tensor) and value.dtype == torch.uint8:
        return type(value).__name__, value.float() + 20_000, value.float().mean() + 128
    if isinstance(value, PIL.Image.Image):
        return value.mode, np.array(value)
    if isinstance(value, tv_tensors.BoundingBoxes):
        return value, value.format.name, value.canvas_size
    if isinstance(value, dict):
        return {key: comparable(item, exact) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [comparable(item, exact) for item in value]
    return value


def write_mnist(root, count=96):
    """Noise with a bright row for each class, so that there is something to learn."""
    folder = Path(root, "MNIST", "raw")
    folder.mkdir(parents=True)
    for part in ("train", "t10k"):
        labels, images = pixels(count) % 10, pixels(count, 28, 28) // 2
        images[np.arange(count), 4 + 2 * labels] = 255
        for name, array in (("images-idx3", images), ("labels-idx1", labels)):
            header = struct.pack(f">{1 + array.ndim}I", 0x800 + array.ndim, *array.shape)
            (folder / f"{part}-{name}-ubyte").write_bytes(header + array.tobytes())


def small_training_on_mnist():
    write_mnist("data")
    transform = transforms.Compose([transforms.ToTensor(), transforms.Normalize([0.13], [0.31])])
    train, test = (datasets.MNIST("data", each, transform) for each in (True, False))
    model = nn.Sequential(
        *(nn.Conv2d(1, 4, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Dropout(0.25), nn.Flatten()),
        *(nn.Linear(4 * 13 * 13, 10), nn.LogSoftmax(1)),
    )
    optimizer = torch.optim.Adadelta(model.parameters())
    scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.7)
    losses = []
    for _ in range(2):
        for images, labels in DataLoader(train, 16, shuffle=True):
            optimizer.zero_grad()
            loss = F.nll_loss(model(images), labels)
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        scheduler.step()
    images, labels = next(iter(DataLoader(test, len(test))))
    return losses, model.eval()(images).argmax(1).eq(labels).sum()


def small_image_folder_in_workers():
    for index in range(6):
        path = Path("pets", ("cat", "dog")[index % 2], f"{index}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(pixels(20 + index, 30, 3)).save(path)
    steps = [v2.ToImage(), v2.RandomResizedCrop(12), v2.RandomHorizontalFlip()]
    steps += [v2.ToDtype(torch.float32, scale=True), v2.Normalize([0.5] * 3, [0.2] * 3)]
    data = datasets.ImageFolder("pets", v2.Compose(steps))
    batches = list(DataLoader(data, 2, shuffle=True, num_workers=2))
    return data.classes, batches, next(iter(DataLoader(data, None, num_workers=1)))


def small_cifar_and_fake_data():
    files = {
        "batch": {"data": pixels(6, 3072), "labels": [3, 1, 4, 1, 5, 9]},
        "batches.meta": {"label_names": list("abcdefghij")},
    }
    folder = Path(datasets.CIFAR10.base_folder)
    folder.mkdir()
    sums = {}
    for name, content in files.items():
        (folder / name).write_bytes(pickle.dumps(content))
        sums[name] = hashlib.md5((folder / name).read_bytes()).hexdigest()

    class Cifar(datasets.CIFAR10):
        train_list = test_list = [("batch", sums["batch"])]  # noqa: RUF012
        meta = datasets.CIFAR10.meta | {"md5": sums["batches.meta"]}

    steps = [transforms.RandomCrop(32, 4), transforms.RandomHorizontalFlip(), transforms.ToTensor()]
    cifar = Cifar(".", transform=transforms.Compose(steps))
    fake = datasets.FakeData(4, (3, 8, 8), transform=transforms.PILToTensor())
    return list(DataLoader(cifar, 3, shuffle=True, num_workers=1)), list(DataLoader(fake, 2))


def annotated():
    """One sample with every kind of tv_tensor."""
    size = {"canvas_size": (HEIGHT, WIDTH)}
    return {
        "image": tv_tensors.Image(picture()),
        "boxes": tv_tensors.BoundingBoxes(BOXES, format="XYXY", **size),
        "points": tv_tensors.KeyPoints([[[4.0, 5]], [[20, 9]], [[3, 18]]], **size),
        "masks": tv_tensors.Mask(picture() > 128),
        "labels": torch.arange(3),
    }


def small_boxes_move_with_their_image():
    steps = [v2.RandomHorizontalFlip(1), v2.Resize(16), v2.RandomCrop(14), v2.Pad(2)]
    steps += [v2.RandomVerticalFlip(1), v2.SanitizeBoundingBoxes()]
    return comparable([v2.Compose(steps[:count])(annotated()) for count in (1, len(steps))])


def small_operations_on_tv_tensors():
    boxes, file = annotated()["boxes"], io.BytesIO()
    torch.save(boxes, file)
    results = [boxes + 1, boxes[0], boxes.clone(), torch.clone(boxes), boxes.to(torch.int32)]
    results += [boxes.int(), boxes.detach(), boxes.clone().add_(1), torch.zeros(1).to(boxes)]
    results += [copy.copy(boxes), copy.deepcopy(boxes), pickle.loads(pickle.dumps(boxes))]
    results += [torch.load(io.BytesIO(file.getvalue()), weights_only=False)]
    with tv_tensors.set_return_type("TVTensor"):
        results += [boxes * 2, torch.cat([boxes, boxes]), boxes.max(0), boxes.split(2)]
    image = tv_tensors.Image(torch.rand(3, 4, 4), requires_grad=True)
    nn.Conv2d(3, 1, 3)(v2.functional.horizontal_flip(image)).sum().backward()
    return comparable(results), image.grad, repr(boxes).startswith("BoundingBoxes(")


def small_mixing_a_batch():
    images, labels = torch.rand(4, 3, 8, 8), torch.arange(4)
    mixes = v2.MixUp(alpha=0.2, num_classes=4), v2.CutMix(num_classes=4)
    return [mix(images, labels) for mix in mixes for _ in range(3)]


# Those that both generations have.
TRANSFORMS = """
    CenterCrop(12); CenterCrop(34); FiveCrop(8); TenCrop(8); RandomCrop(16,3,padding_mode='edge')
    Pad(3,7); Pad((1,2),padding_mode='reflect'); Pad((1,2,3,4),padding_mode='symmetric')
    RandomHorizontalFlip(1); RandomVerticalFlip(1); RandomResizedCrop(14)
    Grayscale(); RandomGrayscale(1); RandomInvert(1); RandomSolarize(0.5,1); RandomAutocontrast(1)
    RandomAdjustSharpness(2,1); GaussianBlur(5); ColorJitter(0.4); ColorJitter(0,0.4)
    ColorJitter(0,0,0.4); ColorJitter(hue=0.3); RandomPosterize(3,1); RandomEqualize(1)
    RandomRotation(40); RandomRotation(40,BILINEAR,expand=True,fill=1)
    RandomAffine(20,(0.1,0.2),(0.8,1.2),10); RandomAffine(20,shear=5,interpolation=BILINEAR)
    RandomPerspective(p=1); ElasticTransform(20.0,2.0)
    RandomErasing(1); RandomErasing(1,value='random')
    AutoAugment(); RandAugment(); TrivialAugmentWide(); AugMix()
    Normalize([0.4,0.5,0.6],[0.2,0.3,0.4])
    ConvertImageDtype(torch.float16); ConvertImageDtype(torch.int16)
    LinearTransformation(torch.rand(1980,1980),torch.rand(1980))
    ToTensor(); PILToTensor(); ToPILImage(); Lambda(copy.copy)
    RandomApply([Pad(1)]); RandomChoice([Pad(1),Pad(2)]); RandomOrder([Pad(1),CenterCrop(9)])
"""
NEW_TRANSFORMS = """
    RandomChannelPermutation(); RandomPhotometricDistort(p=1); RGB(); GaussianNoise(); Identity()
    RandomIoUCrop(); RandomResize(10,40); RandomShortestSize(12,20); RandomZoomOut(p=1)
    ScaleJitter((20,20)); ClampBoundingBoxes(); ClampKeyPoints(); SetClampingMode('hard')
    ConvertBoundingBoxFormat('CXCYWH'); SanitizeBoundingBoxes(7); SanitizeKeyPoints(); ToImage()
    ToPureTensor(); ToDtype(torch.float64,True); ToDtype(torch.uint8,True)
    UniformTemporalSubsample(2)
"""
RESIZES = "; ".join(
    f"Resize({size},{mode.name},antialias={antialias})"
    for size in (9, (40, 13), (44, 60))
    for mode in InterpolationMode
    for antialias in (True, False)
)


def inputs():
    boxes = [[15.0, 10, 8, 4, 30], [8, 8, 5, 6, -100]]
    return {
        "PIL": PIL.Image.fromarray(pixels()),
        "uint8": picture(),
        "float": torch.rand(3, HEIGHT, WIDTH),
        "batch": torch.from_numpy(pixels(2, HEIGHT, WIDTH, 3)).permute(0, 3, 1, 2),
        "annotated": annotated(),
        "video": (
            tv_tensors.Video(torch.rand(3, 3, HEIGHT, WIDTH)),
            tv_tensors.BoundingBoxes(boxes, format="CXCYWHR", canvas_size=(HEIGHT, WIDTH)),
        ),
    }


def sweep(module, sources, seeds=2, exact=False):
    """Each transform on each kind of input. What PyTorch refuses, trepl must refuse too."""
    names = {**vars(module), **InterpolationMode.__members__, "torch": torch, "copy": copy}
    results = {}
    for source in sources.replace(";", " ").replace(", ", ",").split():
        for seed in range(seeds):
            torch.manual_seed(seed)
            transform = eval(source, names)
            for kind, input in inputs().items():
                try:
                    result = comparable(transform(input), exact)
                except Exception:
                    result = "refused"
                results[f"{source} on {kind}, seed {seed}"] = result, torch.rand(())
    return results


def small_resizing():
    sources = "Resize(9); Resize((40,13),BICUBIC,antialias=False); Resize(9,LANCZOS)"
    return sweep(transforms, sources, 1), sweep(v2, sources, 1, exact=True)


def full_resizing():
    return sweep(transforms, RESIZES, 1), sweep(v2, RESIZES, 1, exact=True)


def full_transforms():
    return sweep(transforms, TRANSFORMS)


def full_transforms_v2():
    return sweep(v2, TRANSFORMS + NEW_TRANSFORMS)


@contextlib.contextmanager
def in_float64():
    """A deep network on a tiny batch magnifies rounding, even that of its initial weights."""
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


def training_step(model, *sizes):
    """The output, then the loss and the gradients' norms of a step, and the output after it."""
    images = torch.rand(2, 3, *sizes)
    optimizer = torch.optim.SGD(model.parameters(), 1e-3, 0.9)
    output = model(images)
    output = output["out"] if isinstance(output, dict) else output
    loss = F.cross_entropy(output, torch.ones_like(output[:, 0], dtype=torch.int64))
    loss.backward()
    norms = torch.stack([each.grad.norm() for each in model.parameters() if each.grad is not None])
    optimizer.step()
    with torch.no_grad():
        return output, loss, norms, model.eval()(images)


@in_float64()
def small_a_residual_network():
    stages = models.regnet.BlockParams([1, 1], [8, 16], [4, 4], [1.0, 1.0], [2, 2], 0.25)
    return training_step(models.RegNet(stages, num_classes=5, stem_width=8), 16, 16)


@in_float64()
def small_a_vision_transformer():
    model = models.VisionTransformer(16, 4, 1, 2, 8, 16, num_classes=5)
    nn.init.normal_(model.heads.head.weight)
    return training_step(model, 16, 16)


@in_float64()
def full_classifiers():
    names = "resnet18 mobilenet_v3_small efficientnet_b0 shufflenet_v2_x0_5 squeezenet1_1"
    names += " densenet121 convnext_tiny swin_t"
    return {
        name: training_step(models.get_model(name, num_classes=5), 64, 64) for name in names.split()
    }


@in_float64()
def full_segmentation():
    model = models.segmentation.lraspp_mobilenet_v3_large(weights_backbone=None, num_classes=3)
    return training_step(model, 64, 64)


def full_the_losses_of_a_detector():
    """Training needs no C++; predicting needs `nms`."""
    model = models.detection.ssdlite320_mobilenet_v3_large(weights_backbone=None, num_classes=4)
    target = {"boxes": torch.tensor(BOXES), "labels": torch.tensor([1, 2, 3])}
    return model(list(torch.rand(2, 3, HEIGHT, WIDTH)), [target, target])


def small_grids_and_drawing():
    images, image, boxes = torch.randn(5, 3, 6, 7), picture(), torch.tensor(BOXES)
    utils.save_image(images, "grid.png", nrow=2, normalize=True)
    return [
        utils.make_grid(images, 3, 1, pad_value=0.5),
        utils.make_grid(list(images[:, :1]), normalize=True, scale_each=True),
        comparable(PIL.Image.open("grid.png")),
        utils.draw_bounding_boxes(image, boxes, ["a", "b", "c"], fill=True),
        utils.draw_segmentation_masks(image, picture() > 200, 0.5),
        utils.draw_keypoints(image / 255, boxes.view(1, 6, 2), [(0, 1), (2, 3)], "red"),
        utils.flow_to_image(images[0, :2]),
    ]


def small_operators():
    boxes, maps = torch.tensor(BOXES, requires_grad=True), torch.rand(2, 4, 8, 8)
    others = boxes.detach() + torch.rand(3, 4)
    kinds = ("generalized_", "distance_", "complete_")
    results = [getattr(ops, f"{kind}box_iou")(boxes, others) for kind in ("", *kinds)]
    results += [getattr(ops, f"{kind}box_iou_loss")(boxes, others) for kind in kinds]
    results += [ops.box_convert(boxes, "xyxy", "cxcywh"), ops.clip_boxes_to_image(boxes, (9, 9))]
    results += torch.autograd.grad(sum(each.sum() for each in results), boxes)
    results += [ops.box_area(boxes), ops.remove_small_boxes(boxes, 7)]
    results += [ops.masks_to_boxes(maps[0] > 0.9), ops.sigmoid_focal_loss(maps, maps.round())]
    layers = [ops.StochasticDepth(0.5, "row"), ops.DropBlock2d(0.3, 3), ops.FrozenBatchNorm2d(4)]
    layers += [ops.SqueezeExcitation(4, 2), ops.Conv2dNormActivation(4, 2), ops.MLP(8, [4, 2])]
    results += [layer(maps) for layer in layers]
    pyramid = ops.FeaturePyramidNetwork([4, 4], 3)
    return results, pyramid({"fine": maps, "coarse": maps[..., ::2, ::2]})
