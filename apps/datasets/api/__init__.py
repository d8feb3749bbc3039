from rest_framework.routers import SimpleRouter

from apps.datasets.api.feeds import FeedViewSet
from apps.datasets.api.imports import CheckViewSet, ImportViewSet
from apps.datasets.api.nodes import NodeViewSet
from apps.datasets.api.versions import VersionViewSet
from apps.pipelines.api import UNDER_PIPELINE

UNDER_NODE = rf"{UNDER_PIPELINE}/nodes/(?P<node>[-\w]+)"

router = SimpleRouter()
router.register(f"{UNDER_PIPELINE}/nodes", NodeViewSet)
router.register(f"{UNDER_NODE}/files", FeedViewSet)
router.register(f"{UNDER_NODE}/imports", ImportViewSet)
router.register(f"{UNDER_NODE}/checks", CheckViewSet)
router.register(f"{UNDER_NODE}/versions", VersionViewSet)
urlpatterns = router.urls
