"""Tokens that announce their vendor. Each is matched at the start of a long word."""

SHORTEST = 20
"""Every shape starts with at least this many letters, digits, dots, dashes or underscores."""

VENDOR_TOKENS = {
    "GitHub token": r"gh[pousr]_[A-Za-z0-9]{30,255}|github_pat_\w{40,255}",
    "GitLab token": r"gl(?:pat|dt|rt|ptt)-[\w-]{20,255}",
    "Anthropic key": r"sk-ant-[\w-]{16,255}",
    "OpenRouter key": r"sk-or-v1-[0-9a-f]{32,255}",
    "OpenAI key": r"sk-(?:proj|svcacct|admin)-[\w-]{20,255}|sk-[A-Za-z0-9]{32,255}",
    "AWS access key id": r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![+/])",
    "Google API key": r"AIza[\w-]{35}",
    "Google OAuth secret": r"GOCSPX-[\w-]{28}|ya29\.[\w.-]{40,2000}",
    "Stripe key": r"[sr]k_live_[A-Za-z0-9]{16,255}|whsec_[A-Za-z0-9]{32,255}",
    "Slack token": r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{18,255}",
    "Slack webhook": r"hooks\.slack\.com/services/T\w{8,12}/B\w{8,12}/[A-Za-z0-9]{24}",
    "npm token": r"npm_[A-Za-z0-9]{36}",
    "PyPI token": r"pypi-AgE[\w-]{50,1000}",
    "Hugging Face token": r"hf_[A-Za-z0-9]{34}",
    "SendGrid key": r"SG\.[\w-]{22}\.[\w-]{43}",
    "Groq key": r"gsk_[A-Za-z0-9]{52}",
    "xAI key": r"xai-[A-Za-z0-9]{80}",
    "DigitalOcean token": r"do[opr]_v1_[0-9a-f]{64}",
    "Docker token": r"dckr_pat_[\w-]{27,64}",
    "Mem0 key": r"m0-[A-Za-z0-9]{30,255}",
    "Linear key": r"lin_api_[A-Za-z0-9]{40}",
    "Notion token": r"ntn_[A-Za-z0-9]{40,64}",
    "Supabase token": r"sbp_[0-9a-f]{40}|sb_secret_[\w-]{20,64}",
    "Vault token": r"hvs\.[\w-]{24,255}",
    "age key": r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    "JSON web token": r"eyJ[\w-]{8,1000}\.eyJ[\w-]{8,6000}\.[\w-]{16,1000}",
}
