from django.urls import path, re_path
from oauth2_provider.views import OAuthServerMetadataView

from apps.oauth import views
from apps.oauth.consent import ConsentView

# The toolkit finds its endpoints by these names.
app_name = "oauth2_provider"
urlpatterns = [
    path(".well-known/oauth-authorization-server", OAuthServerMetadataView.as_view(), name="oauth-server-metadata"),
    re_path(
        r"^\.well-known/oauth-protected-resource/mcp(?:/(?P<slug>[-\w]+))?/?$", views.ResourceMetadataView.as_view()
    ),
    path("oauth/authorize", ConsentView.as_view(), name="authorize"),
    path("oauth/token", views.TokenView.as_view(), name="token"),
    path("oauth/revoke", views.RevokeView.as_view(), name="revoke-token"),
    path("oauth/register", views.register, name="dcr-register"),
]
