"""Parameters that turn the template's options on."""

from tests.stack.template import ACCOUNT, arn

KEY = arn("kms", "key/1234abcd-12ab-34cd-56ef-1234567890ab")
COHERE = {"EmbeddingModel": "cohere.embed-multilingual-v3"}
OPENSEARCH = {
    "VectorStore": "OPENSEARCH_SERVERLESS",
    "DeployerArn": f"arn:aws:iam::{ACCOUNT}:role/deployer",
}
HIERARCHICAL = OPENSEARCH | {"ChunkingStrategy": "HIERARCHICAL"}
EXISTING = {
    "ExistingKnowledgeBaseId": "OTHERKB123",
    "ExistingKnowledgeBaseRoleArn": f"arn:aws:iam::{ACCOUNT}:role/other",
}
ROLES = {"PermissionsBoundary": f"arn:aws:iam::{ACCOUNT}:policy/boundary", "RolePath": "/a/b/"}
VPC = {"SubnetIds": "subnet-0a1b2c3d,subnet-4e5f6a7b", "SecurityGroupIds": "sg-0a1b2c3d"}
CERTIFICATES = {"CertificatesLayerArn": arn("lambda", "layer:certificates:1")}
COMPANY = {
    **ROLES,
    **VPC,
    "CustomerId": "hl_1a2b3c4d",
    "KmsKeyArn": KEY,
    "BucketVersionDays": 30,
    "LogRetentionDays": 365,
}
