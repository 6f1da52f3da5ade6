from tests.core.replay.conftest import empty_cache

__all__ = ["empty_cache"]
