"""torchmetrics: each metric's value for a batch, and over all batches."""

import warnings

import torch
import torchmetrics as tm
from torchmetrics import classification, clustering, image, nominal, retrieval, segmentation, text

warnings.simplefilter("ignore")
GPU = "cuda" if torch.cuda.is_available() else "cpu"


def measured(family, names, *data, **options):
    results = {}
    for name in names.split():
        metric = getattr(family, name)(**options).to(data[0].device)
        batches = [metric(*batch) for batch in zip(*(each.chunk(2) for each in data), strict=True)]
        results[name] = batches, metric.compute()
    return results


def classified(names, device="cpu"):
    logits, labels = torch.randn(40, 4).to(device), torch.randint(4, (40,)).to(device)
    flags = torch.randint(2, (40, 4)).to(device)
    return [
        measured(tm, names, logits[:, 0], flags[:, 0], task="binary"),
        measured(tm, names, logits, labels, task="multiclass", num_classes=4),
        measured(tm, names, logits, flags, task="multilabel", num_labels=4),
    ]


def small_classification():
    return classified("Accuracy Precision Recall F1Score AUROC AveragePrecision ConfusionMatrix")


def small_regression():
    names = "MeanSquaredError MeanAbsoluteError R2Score PearsonCorrCoef SpearmanCorrCoef"
    return measured(tm, names, torch.randn(20), torch.randn(20))


def small_aggregation():
    values = torch.tensor([1.0, 4.0, torch.nan, 2.0, -3.0, 0.5])
    return measured(tm, "MeanMetric SumMetric MaxMetric MinMetric CatMetric RunningMean", values)


def small_collection():
    options = {"task": "multiclass", "num_classes": 3, "average": "macro"}
    metrics = tm.MetricCollection([tm.Accuracy(**options), tm.F1Score(**options)], prefix="val_")
    metrics.persistent(True)
    for _ in range(3):
        metrics.update(torch.randn(9, 3), torch.randint(3, (9,)))
    copy = metrics.clone(prefix="test_")
    metrics.reset()
    return copy.compute(), copy.state_dict(), metrics.state_dict(), copy.compute_groups


def full_classification_on_the_gpu():
    return classified("Accuracy F1Score AUROC", GPU)


def full_classification():
    logits, labels = torch.randn(40, 4), torch.randint(4, (40,))
    task = {"task": "multiclass", "num_classes": 4}
    return [
        classified(
            """Specificity HammingDistance JaccardIndex MatthewsCorrCoef StatScores ROC
            PrecisionRecallCurve NegativePredictiveValue"""
        ),
        measured(tm, "CohenKappa CalibrationError HingeLoss", logits, labels, **task),
        measured(tm, "Accuracy Recall", logits, labels, top_k=2, average="weighted", **task),
        measured(tm, "Precision F1Score", logits, labels, ignore_index=1, average=None, **task),
        measured(tm, "AUROC ROC AveragePrecision", logits, labels, thresholds=5, **task),
        measured(tm, "ConfusionMatrix", logits, labels, normalize="true", **task),
        measured(
            classification,
            "MultilabelCoverageError MultilabelRankingLoss MultilabelRankingAveragePrecision",
            logits,
            torch.randint(2, (40, 4)),
            num_labels=4,
        ),
    ]


def full_regression():
    names = """ExplainedVariance MeanAbsolutePercentageError MeanSquaredLogError LogCoshError
        SymmetricMeanAbsolutePercentageError WeightedMeanAbsolutePercentageError KendallRankCorrCoef
        ConcordanceCorrCoef TweedieDevianceScore RelativeSquaredError
        NormalizedRootMeanSquaredError"""
    rows = torch.rand(2, 8, 5).softmax(2)
    distances = measured(tm, "CosineSimilarity KLDivergence", *rows)
    return measured(tm, names, *torch.rand(2, 20)), distances


def full_images():
    first = torch.rand(4, 3, 24, 24)
    pair = first, (first + 0.1 * torch.rand_like(first)).clamp(0, 1)
    similarities = "PeakSignalNoiseRatio StructuralSimilarityIndexMeasure"
    others = """UniversalImageQualityIndex SpectralAngleMapper SpatialCorrelationCoefficient
        ErrorRelativeGlobalDimensionlessSynthesis RootMeanSquaredErrorUsingSlidingWindow"""
    masks = torch.randint(3, (2, 4, 8, 8))
    return [
        measured(image, similarities, *pair, data_range=1.0),
        measured(image, others, *pair),
        measured(image, "TotalVariation", first),
        measured(segmentation, "MeanIoU DiceScore", *masks, num_classes=3, input_format="index"),
    ]


def full_text_and_retrieval():
    said, meant = ["the cat sat on the mat", "a dog ran"], ["the cat sat on a mat", "a dog ran by"]
    searches = "RetrievalMAP RetrievalMRR RetrievalNormalizedDCG RetrievalPrecision RetrievalRecall"
    queries = torch.rand(24), torch.randint(2, (24,)), torch.arange(24) // 4
    return [
        [text.WordErrorRate()(said, meant), text.CharErrorRate()(said, meant)],
        [each()(said, [[line] for line in meant]) for each in (text.BLEUScore, text.CHRFScore)],
        measured(text, "Perplexity", torch.randn(4, 5, 7), torch.randint(7, (4, 5))),
        measured(retrieval, searches, *queries),
    ]


def full_clusters():
    labels = torch.randint(3, (2, 40))
    return [
        measured(
            clustering, "CalinskiHarabaszScore DaviesBouldinScore", torch.randn(40, 3), labels[0]
        ),
        measured(nominal, "CramersV TheilsU", *labels, num_classes=3),
    ]


def full_wrappers():
    tracker, error = tm.MetricTracker(tm.MeanSquaredError(), maximize=False), tm.MeanAbsoluteError()
    for _ in range(3):
        tracker.increment()
        tracker.update(torch.randn(5), torch.randn(5))
    by_class = tm.ClasswiseWrapper(tm.Recall("multiclass", num_classes=3, average=None))
    return [
        tracker.compute_all(),
        tracker.best_metric(return_step=True),
        by_class(torch.randn(9, 3), torch.randint(3, (9,))),
        (2 * error + tm.MeanSquaredError())(torch.randn(5), torch.randn(5)),
        tm.MultioutputWrapper(tm.R2Score(), 2)(torch.randn(6, 2), torch.randn(6, 2)),
    ]
