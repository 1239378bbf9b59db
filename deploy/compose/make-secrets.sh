#!/bin/sh
# Writes random secrets for the Compose file. It never replaces one that exists.
set -eu
cd "$(dirname "$0")"

# The folder keeps other users out. Each container reads its files under a user ID of its own.
mkdir -p secrets
chmod 700 secrets
cd secrets
umask 022

keep() { [ -e "$1" ] || printf '%s' "$2" >"$1"; }

for name in postgres_password grafana_password kyc_master_key kyc_hash_key kyc_signing_key \
    kyc_object_store_access_key kyc_object_store_secret_key; do
    random=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')
    [ ${#random} -eq 64 ]
    keep "$name" "$random"
done
keep kyc_database_url "postgresql://kyc:$(cat postgres_password)@postgres/kyc"
keep s3_identities "{\"identities\": [{\"name\": \"kycflow\", \"actions\": [\"Admin\"], \"credentials\": [
{\"accessKey\": \"$(cat kyc_object_store_access_key)\",
 \"secretKey\": \"$(cat kyc_object_store_secret_key)\"}]}]}"

# Empty until you need them.
for name in kyc_previous_master_keys kyc_onfido_token kyc_onfido_webhook_token kyc_watchman_token \
    kyc_bank_token kyc_oidc_client_secret kyc_model_key; do
    keep "$name" ""
done
echo "The secrets are in $PWD. Back them up: without them the data cannot be read."
