"""Lightning: fitting, checkpoints, resuming, testing and predicting."""

import csv
import warnings

import lightning as L
import torch
import torchmetrics
from lightning.pytorch import callbacks
from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.tuner import Tuner
from lightning.pytorch.utilities.model_summary import ModelSummary
from torch import nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, TensorDataset

TOLERANCE = {"full_bfloat16": 3e-2, "full_float64": 1e-6}  # Weights start in float32.

warnings.simplefilter("ignore")
# PyTorch is the oracle on the CPU. trepl's GPU may be its emulator.
GPU = "cuda" if torch.cuda.is_available() else "cpu"


class Classifier(L.LightningModule):
    def __init__(self, width=8, lr=0.05, dropout=0.1):
        super().__init__()
        self.save_hyperparameters()
        self.features = nn.Sequential(nn.Conv1d(1, 2, 3, bias=False), nn.BatchNorm1d(2), nn.ReLU())
        self.head = nn.Sequential(nn.Linear(8, width), nn.Dropout(dropout), nn.Linear(width, 3))
        self.accuracy = torchmetrics.Accuracy("multiclass", num_classes=3)
        self.example_input_array = torch.zeros(2, 6)

    def forward(self, x):
        return self.head(self.features(x[:, None]).flatten(1))

    def training_step(self, batch):
        loss = F.cross_entropy(self(batch[0]), batch[1])
        self.log("train_loss", loss, on_epoch=True, prog_bar=True)
        return loss

    def validation_step(self, batch):
        logits = self(batch[0])
        self.accuracy(logits, batch[1])
        self.log_dict({"loss": F.cross_entropy(logits, batch[1]), "accuracy": self.accuracy})

    test_step = validation_step

    def predict_step(self, batch):
        return self(batch[0]).softmax(1)

    def configure_optimizers(self):
        optimizer = torch.optim.AdamW(self.parameters(), self.hparams.lr)
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.5)]


def loader(**options):
    x = torch.randn(24, 6, generator=torch.Generator().manual_seed(1))
    return DataLoader(TensorDataset(x, x[:, :3].argmax(1)), batch_size=8, **options)


def trainer(**options):
    defaults = {"accelerator": "cpu", "devices": 1, "max_epochs": 2, "logger": False}
    return L.Trainer(**defaults | options)


def fitted(model, **options):
    (fitter := trainer(**options)).fit(model, loader(shuffle=True), loader())
    return model.state_dict(), fitter.callback_metrics, fitter.global_step


def fit_and_resume(accelerator, **hyperparameters):
    model, best = Classifier(**hyperparameters), callbacks.ModelCheckpoint(monitor="loss")
    first = trainer(
        accelerator=accelerator,
        callbacks=[best, callbacks.LearningRateMonitor()],
        logger=CSVLogger("logs"),
        log_every_n_steps=1,
        gradient_clip_val=0.5,
    )
    first.fit(model, loader(shuffle=True), loader())
    first.save_checkpoint("last.ckpt")
    with open("logs/lightning_logs/version_0/metrics.csv") as file:
        log = [{key: float(row[key]) for key in row if row[key]} for row in csv.DictReader(file)]

    resumed, second = Classifier(**hyperparameters), trainer(accelerator=accelerator, max_epochs=3)
    second.fit(resumed, loader(shuffle=True), loader(), ckpt_path="last.ckpt")
    loaded = Classifier.load_from_checkpoint(best.best_model_path)
    return {
        "log": log,
        "resumed": (
            resumed.state_dict(),
            second.global_step,
            second.optimizers[0].state_dict()["state"],
        ),
        "best": (best.best_model_score, loaded.state_dict(), dict(loaded.hparams)),
        "test": second.test(resumed, loader()),
        "predictions": second.predict(resumed, loader()),
    }


def small_fit_and_resume():
    return fit_and_resume("cpu", width=5)


def small_summary():
    return str(ModelSummary(Classifier(), max_depth=-1))


def full_fit_and_resume_on_the_gpu():
    return fit_and_resume(GPU, dropout=0.0)


def full_accumulation_and_early_stopping():
    stop = callbacks.EarlyStopping("loss", min_delta=10, patience=1)
    options = {"gradient_clip_val": 0.1, "gradient_clip_algorithm": "value", "detect_anomaly": True}
    return fitted(Classifier(), accumulate_grad_batches=2, callbacks=stop, max_epochs=9, **options)


def full_bfloat16():
    return fitted(Classifier(lr=1e-3), precision="bf16-mixed")


def full_float64():
    model = Classifier(dropout=0.0)
    model.example_input_array = None
    return fitted(model, precision="64-true", deterministic=True, profiler="simple")


def full_weight_averaging():
    swa = callbacks.StochasticWeightAveraging(0.01, swa_epoch_start=1, annealing_epochs=1)
    return fitted(Classifier(), callbacks=swa, max_epochs=3), fitted(
        Classifier(), callbacks=callbacks.WeightAveraging()
    )


def full_workers():
    L.seed_everything(3, workers=True)
    model, workers = Classifier(), {"num_workers": 2, "persistent_workers": True}
    trainer().fit(model, loader(shuffle=True, **workers), [loader(**workers)])
    return model.state_dict()


def full_learning_rate_finder():
    finder = Tuner(trainer()).lr_find(Classifier(), loader(), num_training=15, max_lr=0.1)
    return finder.results


def full_manual_optimization():
    class Manual(Classifier):
        def __init__(self):
            super().__init__()
            self.automatic_optimization = False

        def training_step(self, batch):
            for optimizer in self.optimizers():
                with self.toggled_optimizer(optimizer):
                    optimizer.zero_grad()
                    self.manual_backward(F.cross_entropy(self(batch[0]), batch[1]))
                    optimizer.step()

        def configure_optimizers(self):
            return [torch.optim.SGD(part.parameters(), 0.1) for part in (self.features, self.head)]

    return fitted(Manual())


def full_data_module_and_default_logger():
    class Data(L.LightningDataModule):
        def train_dataloader(self):
            return loader(shuffle=True)

        def val_dataloader(self):
            return loader()

    class Plateau(Classifier):
        def configure_optimizers(self):
            optimizer = torch.optim.SGD(self.parameters(), 0.1, momentum=0.9)
            scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, "max", patience=0)
            return {"optimizer": optimizer, "lr_scheduler": scheduler, "monitor": "loss"}

    model, monitor = Plateau(dropout=0.0), callbacks.DeviceStatsMonitor()
    fitter = L.Trainer(max_epochs=3, devices=1, callbacks=monitor, log_every_n_steps=1)
    fitter.fit(model, Data())
    return model.state_dict(), fitter.optimizers[0].param_groups[0]["lr"]


def full_closures():
    class QuasiNewton(Classifier):
        def configure_optimizers(self):
            return torch.optim.LBFGS(self.parameters(), 0.1, max_iter=2)

    return fitted(QuasiNewton(dropout=0.0), max_epochs=1)


def full_fabric():
    fabric = L.Fabric(accelerator=GPU, devices=1)
    model = nn.Linear(6, 3)
    model, optimizer = fabric.setup(model, torch.optim.SGD(model.parameters(), 0.1, momentum=0.9))
    for x, y in fabric.setup_dataloaders(loader(shuffle=True)):
        optimizer.zero_grad()
        fabric.backward(F.cross_entropy(model(x), y))
        fabric.clip_gradients(model, optimizer, max_norm=0.5)
        optimizer.step()
    fabric.save("state.ckpt", {"model": model, "optimizer": optimizer})
    with fabric.init_module(empty_init=True):
        other = nn.Linear(6, 3)
    fabric.load("state.ckpt", {"model": other})
    return other.state_dict()
