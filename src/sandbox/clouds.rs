//! The clouds that serve models, and the credentials that a CLI needs to use one.

/// The credentials of one cloud. Each path is written as a [`super::ToolPath`].
#[derive(Debug)]
pub(super) struct Cloud {
    /// The variables that hold a credential.
    pub variables: &'static [&'static str],
    /// The files and folders that hold credentials. A folder ends in `/`.
    pub stores: &'static [&'static str],
    /// The folders in which a refreshed token is saved.
    pub token_caches: &'static [&'static str],
}

pub(super) const AWS: Cloud = Cloud {
    variables: &[
        "AWS_ACCESS_KEY_ID",
        "AWS_BEARER_TOKEN_BEDROCK",
        "AWS_CONTAINER_AUTHORIZATION_TOKEN",
        "AWS_SECRET_ACCESS_KEY",
        "AWS_SECURITY_TOKEN",
        "AWS_SESSION_TOKEN",
    ],
    stores: &["~/.aws/", "$AWS_SHARED_CREDENTIALS_FILE", "$AWS_WEB_IDENTITY_TOKEN_FILE"],
    token_caches: &["~/.aws/cli/cache", "~/.aws/login/cache", "~/.aws/sso/cache"],
};

pub(super) const GOOGLE: Cloud = Cloud {
    variables: &[
        "CLOUDSDK_AUTH_ACCESS_TOKEN",
        "GOOGLE_APPLICATION_CREDENTIALS",
        "GOOGLE_CREDENTIALS",
    ],
    stores: &[
        "~/.config/gcloud/",
        "$XDG_CONFIG_HOME/gcloud/",
        "$CLOUDSDK_CONFIG/",
        "$GOOGLE_APPLICATION_CREDENTIALS",
    ],
    token_caches: &[],
};

pub(super) const AZURE: Cloud = Cloud {
    variables: &["AZURE_API_KEY", "AZURE_CLIENT_SECRET", "AZURE_OPENAI_API_KEY"],
    stores: &["~/.azure/", "$AZURE_CONFIG_DIR/"],
    // `az`, which the SDKs ask for a token, saves it directly in its folder.
    token_caches: &["~/.azure", "$AZURE_CONFIG_DIR"],
};

/// Every cloud that serves models.
pub(super) const CLOUDS: &[Cloud] = &[AWS, GOOGLE, AZURE];
