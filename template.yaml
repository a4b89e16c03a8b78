AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: sitekb keeps an Amazon Bedrock Knowledge Base in step with a website.

Metadata:
  AWS::CloudFormation::Interface:
    ParameterGroups:
      - Label: { default: Sites }
        Parameters: [Seeds, Schedule, MaxPages, AlertEmail]
      - Label: { default: Bright Data }
        Parameters: [CustomerId, UnlockerZone, SerpZone, MonthlyBudgetUsd]
      - Label: { default: A new Knowledge Base }
        Parameters: [EmbeddingModel, EmbeddingDimension, VectorStore, DeployerArn]
      - Label: { default: An existing Knowledge Base }
        Parameters: [ExistingKnowledgeBaseId, ExistingKnowledgeBaseRoleArn, ExistingKnowledgeBaseType]
      - Label: { default: Chunks }
        Parameters: [ChunkingStrategy, ChunkTokens, ChunkOverlapPercent, ParentChunkTokens]
      - Label: { default: The knowledge graph }
        Parameters: [GraphModel]
      - Label: { default: Functions }
        Parameters: [MemoryMb, Architecture]
      - Label: { default: Network }
        Parameters: [SubnetIds, SecurityGroupIds, CertificatesLayerArn]
      - Label: { default: Account rules }
        Parameters: [PermissionsBoundary, RolePath, KmsKeyArn, LogRetentionDays, BucketVersionDays]

Parameters:
  # Sites
  Seeds:
    Type: String
    Description: Addresses to crawl, separated by commas. Each is a site until sites.toml is published.
    MinLength: 1
    MaxLength: 2000 # A function's whole environment is limited to 4 KB.
  Schedule:
    Type: String
    Description: When to refresh, in UTC. A rate() also fires at deployment, before the token is set.
    Default: cron(0 3 ? * SUN *)
    AllowedPattern: (cron|rate)\(.+\)
    ConstraintDescription: must be a schedule expression such as cron(0 3 ? * SUN *)
  MaxPages:
    Type: Number
    Description: Fetches in one run of a site from Seeds.
    Default: 5000
    MinValue: 1
  AlertEmail:
    Type: String
    Description: Address that receives alerts. Optional.
    Default: ""
    AllowedPattern: ([^@\s,]+@[^@\s,]+)?
    ConstraintDescription: must be one email address

  # Bright Data
  CustomerId:
    Type: String
    Description: Bright Data customer id. Leave it blank to fetch directly, without Bright Data.
    Default: ""
    AllowedPattern: ([\w-]{2,32})? # Too short for a token that was pasted by mistake.
    ConstraintDescription: must be a customer id such as hl_1a2b3c4d, not the API token
  UnlockerZone:
    Type: String
    Description: Web Unlocker zone, for pages that are blocked or need JavaScript. Optional.
    Default: ""
  SerpZone:
    Type: String
    Description: SERP API zone, for answers from the live web. Optional.
    Default: ""
  MonthlyBudgetUsd:
    Type: Number
    Description: Paid fetching and the graph's extraction stop for the month at this estimated cost.
    Default: 50
    MinValue: 0

  # A new Knowledge Base
  EmbeddingModel:
    Type: String
    Description: Cohere's models need a Marketplace subscription. A change replaces the Knowledge Base.
    Default: amazon.titan-embed-text-v2:0
    AllowedValues:
      - amazon.titan-embed-text-v2:0
      - cohere.embed-english-v3
      - cohere.embed-multilingual-v3
  EmbeddingDimension:
    Type: Number
    Description: Size of a vector. Cohere's have 1024. A change replaces the Knowledge Base.
    Default: 1024
    AllowedValues: [256, 512, 1024]
  VectorStore:
    Type: String
    Description: Where vectors are kept. OpenSearch costs about $175 a month, even while idle.
    Default: S3_VECTORS
    AllowedValues: [S3_VECTORS, OPENSEARCH_SERVERLESS]
  DeployerArn:
    Type: String
    Description: For OpenSearch, the IAM role or user with which CloudFormation creates the index.
    Default: ""
    AllowedPattern: (arn:[\w-]+:iam::\d{12}:(role|user)/[\w+=,.@/-]+)?
    ConstraintDescription: must be the ARN of an IAM role or user, not of a session

  # An existing Knowledge Base
  ExistingKnowledgeBaseId:
    Type: String
    Description: Add a data source to this Knowledge Base instead of creating one. Optional.
    Default: ""
    AllowedPattern: ([0-9A-Za-z]{10})?
    ConstraintDescription: must be a Knowledge Base's ten-character id
  ExistingKnowledgeBaseRoleArn:
    Type: String
    Description: That Knowledge Base's service role, which is allowed to read the documents.
    Default: ""
    AllowedPattern: (arn:[\w-]+:iam::\d{12}:role/.+)?
    ConstraintDescription: must be the ARN of an IAM role
  ExistingKnowledgeBaseType:
    Type: String
    Description: That Knowledge Base's type. A MANAGED one chooses its own chunking.
    Default: VECTOR
    AllowedValues: [VECTOR, MANAGED]

  # Chunks
  ChunkingStrategy:
    Type: String
    Description: How documents are split. With NONE, Bedrock refuses a page above 8,192 tokens.
    Default: FIXED_SIZE
    AllowedValues: [FIXED_SIZE, SEMANTIC, HIERARCHICAL, NONE]
  ChunkTokens:
    Type: Number
    Description: Most tokens in a chunk.
    Default: 512
    MinValue: 20
    MaxValue: 8192
  ChunkOverlapPercent:
    Type: Number
    Description: Overlap of neighbouring FIXED_SIZE chunks.
    Default: 15
    MinValue: 1
    MaxValue: 99
  ParentChunkTokens:
    Type: Number
    Description: Most tokens in the passage that a search returns for a HIERARCHICAL chunk.
    Default: 1500
    AllowedValues: [512, 768, 1000, 1500, 2000, 3000, 4000, 8192]

  # The knowledge graph
  GraphModel:
    Type: String
    Description: Bedrock model or inference profile that extracts facts from sites with a graph. Optional.
    Default: ""
    AllowedPattern: ([a-z0-9-]+\.[a-z0-9.:-]+)?
    ConstraintDescription: must be an id such as us.amazon.nova-pro-v1:0, not an ARN

  # Functions
  MemoryMb:
    Type: Number
    Description: Memory of the functions. Choose 512 if the account is new and refuses more.
    Default: 3008
    AllowedValues: [512, 1024, 1769, 3008, 6144, 10240]
  Architecture:
    Type: String
    Description: Keep arm64, unless `sam build` was given the same override.
    Default: arm64
    AllowedValues: [arm64, x86_64]

  # Network
  SubnetIds:
    Type: String
    Description: Private subnets to crawl from, separated by commas. Optional.
    Default: ""
    AllowedPattern: (subnet-[0-9a-f]+(,subnet-[0-9a-f]+)*)?
    ConstraintDescription: must be subnet ids, separated by commas with no space
  SecurityGroupIds:
    Type: String
    Description: Security groups of the crawler in those subnets, separated by commas.
    Default: ""
    AllowedPattern: (sg-[0-9a-f]+(,sg-[0-9a-f]+)*)?
    ConstraintDescription: must be security group ids, separated by commas with no space
  CertificatesLayerArn:
    Type: String
    Description: Lambda layer whose ca-bundle.pem holds the authorities that the crawler trusts. Optional.
    Default: ""
    AllowedPattern: (arn:[\w-]+:lambda:[\w-]+:\d{12}:layer:[\w-]+:\d+)?
    ConstraintDescription: must be the ARN of a layer, with its version

  # Account rules
  PermissionsBoundary:
    Type: String
    Description: Policy that bounds every role of the stack. Optional.
    Default: ""
    AllowedPattern: (arn:[\w-]+:iam::(\d{12}|aws):policy/.+)?
    ConstraintDescription: must be the ARN of an IAM policy
  RolePath:
    Type: String
    Description: Path of every role and managed policy of the stack.
    Default: /
    AllowedPattern: /([\w+=,.@-]+/)*
    ConstraintDescription: must begin and end with a slash, as in /teams/search/
  KmsKeyArn:
    Type: String
    Description: Your own key for all that the stack stores. Once given, it cannot change. Optional.
    Default: ""
    AllowedPattern: (arn:[\w-]+:kms:[\w-]+:\d{12}:key/[0-9a-z-]{36})?
    ConstraintDescription: must be the ARN of a KMS key, not an alias or an id
  LogRetentionDays:
    Type: Number
    Description: How long logs are kept.
    Default: 90
    AllowedValues:
      [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653]
  BucketVersionDays:
    Type: Number
    Description: Turns on the bucket's versioning, and keeps what is replaced or deleted this long.
    Default: 0
    MinValue: 0

Rules:
  ExistingKnowledgeBaseHasRole:
    RuleCondition: !Not [!Equals [!Ref ExistingKnowledgeBaseId, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref ExistingKnowledgeBaseRoleArn, ""]]
        AssertDescription: ExistingKnowledgeBaseId needs ExistingKnowledgeBaseRoleArn.
      - Assert: !And
          - !Equals [!Ref VectorStore, S3_VECTORS]
          - !Equals [!Ref EmbeddingModel, "amazon.titan-embed-text-v2:0"]
        AssertDescription: An existing Knowledge Base keeps its own VectorStore and EmbeddingModel.
  OwnKnowledgeBaseCanWork:
    RuleCondition: !Equals [!Ref ExistingKnowledgeBaseId, ""]
    Assertions:
      - Assert: !Or
          - !Not [!Equals [!Ref ChunkingStrategy, HIERARCHICAL]]
          - !Equals [!Ref VectorStore, OPENSEARCH_SERVERLESS]
        AssertDescription: >-
          HIERARCHICAL needs OPENSEARCH_SERVERLESS, as parent chunks do not fit the metadata of S3 Vectors.
      - Assert: !Or
          - !Not [!Equals [!Ref EmbeddingModel, "amazon.titan-embed-text-v2:0"]]
          - !Not [{ "Fn::Contains": [[ap-southeast-1, us-west-1], !Ref "AWS::Region"] }]
        AssertDescription: Titan V2 is not offered in this Region. Choose another, or another EmbeddingModel.
  OpenSearchKnowsItsDeployer:
    RuleCondition: !Equals [!Ref VectorStore, OPENSEARCH_SERVERLESS]
    Assertions:
      - Assert: !Not [!Equals [!Ref DeployerArn, ""]]
        AssertDescription: OPENSEARCH_SERVERLESS needs DeployerArn.
  CohereGetsWhatItTakes:
    RuleCondition: !Not [!Equals [!Ref EmbeddingModel, "amazon.titan-embed-text-v2:0"]]
    Assertions:
      - Assert: !Equals [!Ref EmbeddingDimension, "1024"]
        AssertDescription: Cohere needs an EmbeddingDimension of 1024.
      - Assert: !Not [!Equals [!Ref ChunkingStrategy, NONE]]
        AssertDescription: Cohere reads 512 tokens at most, so ChunkingStrategy cannot be NONE.
      - Assert: !Or
          - !Not [!Equals [!Ref ChunkingStrategy, HIERARCHICAL]]
          - !Equals [!Ref ParentChunkTokens, "512"]
        AssertDescription: Cohere reads 512 tokens at most, so HIERARCHICAL needs a ParentChunkTokens of 512.
  ParentsAreLarger:
    RuleCondition: !Equals [!Ref ChunkingStrategy, HIERARCHICAL]
    Assertions:
      - Assert: !Not [!And [!Equals [!Ref ChunkTokens, "512"], !Equals [!Ref ParentChunkTokens, "512"]]]
        AssertDescription: ChunkTokens must be less than ParentChunkTokens.
  ChunksAreSmall: # A rule cannot compare numbers.
    RuleCondition: !Or
      - !Not [!Equals [!Ref EmbeddingModel, "amazon.titan-embed-text-v2:0"]]
      - !Equals [!Ref ChunkingStrategy, HIERARCHICAL]
    Assertions:
      - Assert:
          Fn::Contains: [["128", "200", "256", "300", "384", "400", "512"], !Ref ChunkTokens]
        AssertDescription: Cohere and HIERARCHICAL need ChunkTokens of 128, 200, 256, 300, 384, 400 or 512.
  SubnetsGoWithSecurityGroups:
    RuleCondition: !Or [!Not [!Equals [!Ref SubnetIds, ""]], !Not [!Equals [!Ref SecurityGroupIds, ""]]]
    Assertions:
      - Assert: !And [!Not [!Equals [!Ref SubnetIds, ""]], !Not [!Equals [!Ref SecurityGroupIds, ""]]]
        AssertDescription: Give both SubnetIds and SecurityGroupIds, or neither.

Conditions:
  HasCustomerId: !Not [!Equals [!Ref CustomerId, ""]]
  HasUnlockerZone: !Not [!Equals [!Ref UnlockerZone, ""]]
  HasSerpZone: !Not [!Equals [!Ref SerpZone, ""]]
  HasAlertEmail: !Not [!Equals [!Ref AlertEmail, ""]]
  OwnKnowledgeBase: !Equals [!Ref ExistingKnowledgeBaseId, ""]
  ManagedKnowledgeBase: !And
    - !Not [!Condition OwnKnowledgeBase]
    - !Equals [!Ref ExistingKnowledgeBaseType, MANAGED]
  S3Vectors: !And [!Condition OwnKnowledgeBase, !Equals [!Ref VectorStore, S3_VECTORS]]
  OpenSearch: !And [!Condition OwnKnowledgeBase, !Equals [!Ref VectorStore, OPENSEARCH_SERVERLESS]]
  Titan: !Equals [!Ref EmbeddingModel, "amazon.titan-embed-text-v2:0"]
  FixedSizeChunks: !Equals [!Ref ChunkingStrategy, FIXED_SIZE]
  SemanticChunks: !Equals [!Ref ChunkingStrategy, SEMANTIC]
  HierarchicalChunks: !Equals [!Ref ChunkingStrategy, HIERARCHICAL]
  DefaultMemory: !Equals [!Ref MemoryMb, "3008"]
  InVpc: !And [!Not [!Equals [!Ref SubnetIds, ""]], !Not [!Equals [!Ref SecurityGroupIds, ""]]]
  HasGraphModel: !Not [!Equals [!Ref GraphModel, ""]]
  HasCertificates: !Not [!Equals [!Ref CertificatesLayerArn, ""]]
  HasBoundary: !Not [!Equals [!Ref PermissionsBoundary, ""]]
  HasRolePath: !Not [!Equals [!Ref RolePath, /]] # Even stating the default could replace a role.
  HasKey: !Not [!Equals [!Ref KmsKeyArn, ""]]
  EncryptedJobs: !And [!Condition HasKey, !Not [!Condition ManagedKnowledgeBase]]
  Versioned: !Not [!Equals [!Ref BucketVersionDays, "0"]]

Globals:
  Function:
    CodeUri: sam/function
    Runtime: python3.13
    Architectures: [!Ref Architecture]
    MemorySize: !If [DefaultMemory, 1769, !Ref MemoryMb] # 1769 is one whole vCPU.
    Timeout: 900
    RolePath: !If [HasRolePath, !Ref RolePath, !Ref AWS::NoValue]
    PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
    LoggingConfig:
      LogGroup: !Ref LogGroup
    Environment:
      Variables:
        # Spelt out because the bucket refers to the normalizer, which so cannot refer back.
        SITEKB_BUCKET: !Sub
          - sitekb-${AWS::AccountId}-${Suffix}
          - Suffix: !Select [0, !Split ["-", !Select [2, !Split ["/", !Ref AWS::StackId]]]]
        SITEKB_GRAPH_MODEL: !Ref GraphModel
        SITEKB_SCHEDULE: !Ref Schedule
        SITEKB_STACK: !Ref AWS::StackName
        # Likewise, as the state machine refers to its functions.
        SITEKB_STATE_MACHINE_ARN: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}

Resources:
  # The corpus

  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      # Short, as Bedrock allows a document's address 128 characters. The stack's id sets it apart
      # from a bucket that an earlier stack of the same name left behind.
      BucketName: !Sub
        - sitekb-${AWS::AccountId}-${Suffix}
        - Suffix: !Select [0, !Split ["-", !Select [2, !Split ["/", !Ref AWS::StackId]]]]
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - !If
            - HasKey
            - ServerSideEncryptionByDefault: { SSEAlgorithm: "aws:kms", KMSMasterKeyID: !Ref KmsKeyArn }
              BucketKeyEnabled: true # Or every object read or written would be a paid call to KMS.
            - ServerSideEncryptionByDefault: { SSEAlgorithm: AES256 }
      VersioningConfiguration: !If [Versioned, { Status: Enabled }, !Ref AWS::NoValue]
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      OwnershipControls:
        Rules:
          - ObjectOwnership: BucketOwnerEnforced
      LifecycleConfiguration:
        Rules:
          - Id: ExpireDeliveries
            Status: Enabled
            Prefix: landing/
            ExpirationInDays: 30
          - Id: AbortUnfinishedUploads
            Status: Enabled
            AbortIncompleteMultipartUpload: { DaysAfterInitiation: 1 }
          - !If
            - Versioned
            - Id: ExpireNoncurrentVersions
              Status: Enabled
              NoncurrentVersionExpiration: { NoncurrentDays: !Ref BucketVersionDays }
              ExpiredObjectDeleteMarker: true
            - !Ref AWS::NoValue

  BucketPolicy:
    Type: AWS::S3::BucketPolicy
    # The bucket stays TLS-only after the stack has gone, unless that would keep another's role in.
    DeletionPolicy: !If [OwnKnowledgeBase, Retain, Delete]
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: TlsOnly
            Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition:
              Bool: { aws:SecureTransport: "false" }
          # Granted from the bucket's side, so that a role which the stack does not own stays as it is.
          - !If
            - OwnKnowledgeBase
            - !Ref AWS::NoValue
            - Sid: ExistingKnowledgeBase
              Effect: Allow
              Principal: { AWS: !Ref ExistingKnowledgeBaseRoleArn }
              Action: [s3:ListBucket, s3:GetObject]
              Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/docs/*"]

  # Bright Data

  TokenSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: !Sub Tokens and passwords. Set them with `sitekb token --stack ${AWS::StackName}`.
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  DeliveryRole:
    Type: AWS::IAM::Role
    Condition: HasCustomerId
    Properties:
      Description: Assumed by Bright Data to deliver snapshots.
      Path: !If [HasRolePath, !Ref RolePath, !Ref AWS::NoValue]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { AWS: arn:aws:iam::422310177405:role/brd.ec2.zs-dca-delivery }
            Action: sts:AssumeRole
            Condition:
              StringEquals: { sts:ExternalId: !Ref CustomerId }
      Policies:
        - PolicyName: Deliver
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action:
                  - s3:PutObject
                  - s3:GetObject # Bright Data may read an upload back to check it.
                  - s3:AbortMultipartUpload
                  - s3:ListMultipartUploadParts
                Resource: !Sub ${Bucket.Arn}/landing/*

  # The vectors, in S3 Vectors or in OpenSearch

  VectorBucket:
    Type: AWS::S3Vectors::VectorBucket
    Condition: S3Vectors

  VectorIndex:
    Type: AWS::S3Vectors::Index
    Condition: S3Vectors
    Properties:
      VectorBucketArn: !GetAtt VectorBucket.VectorBucketArn
      # Named after a Cohere model and its key, so that two models' vectors never share an index.
      IndexName: !If
        - Titan
        - !Ref AWS::NoValue
        - !Join
          - "-"
          - - !Select [1, !Split [".", !Ref EmbeddingModel]]
            - !Select [1, !Split ["/", !Sub "${KmsKeyArn}/default"]]
      EncryptionConfiguration: !If
        - HasKey
        - { SseType: "aws:kms", KmsKeyArn: !Ref KmsKeyArn }
        - !Ref AWS::NoValue
      DataType: float32
      Dimension: !Ref EmbeddingDimension
      DistanceMetric: cosine
      MetadataConfiguration:
        # Filterable metadata is limited to 2 KB a vector, and these two hold the chunk itself.
        NonFilterableMetadataKeys: [AMAZON_BEDROCK_TEXT, AMAZON_BEDROCK_METADATA]

  Collection:
    Type: AWS::OpenSearchServerless::Collection
    Condition: OpenSearch
    DependsOn: [CollectionNetworkPolicy, CollectionAccessPolicy] # They take a minute to apply.
    Properties:
      Name: !Ref Bucket
      Type: VECTORSEARCH
      StandbyReplicas: DISABLED # Half the cost, and the documents can always fill it again.
      EncryptionConfig: !If [HasKey, { KmsKeyArn: !Ref KmsKeyArn }, { AWSOwnedKey: true }]

  # CloudFormation creates the index through the public endpoint. Only the principals below get in.
  CollectionNetworkPolicy:
    Type: AWS::OpenSearchServerless::SecurityPolicy
    Condition: OpenSearch
    Properties:
      Name: !Ref Bucket
      Type: network
      Policy: !Sub >-
        [{"AllowFromPublic": true,
        "Rules": [{"ResourceType": "collection", "Resource": ["collection/${Bucket}"]}]}]

  CollectionAccessPolicy:
    Type: AWS::OpenSearchServerless::AccessPolicy
    Condition: OpenSearch
    Properties:
      Name: !Ref Bucket
      Type: data
      Policy: !Sub >-
        [{"Principal": ["${KnowledgeBaseRole.Arn}"],
        "Rules": [{"ResourceType": "index", "Resource": ["index/${Bucket}/*"], "Permission":
        ["aoss:DescribeIndex", "aoss:UpdateIndex", "aoss:ReadDocument", "aoss:WriteDocument"]}]},
        {"Principal": ["${DeployerArn}"],
        "Rules": [{"ResourceType": "index", "Resource": ["index/${Bucket}/*"], "Permission":
        ["aoss:CreateIndex", "aoss:DescribeIndex", "aoss:UpdateIndex", "aoss:DeleteIndex"]}]}]

  CollectionIndex:
    Type: AWS::OpenSearchServerless::Index
    Condition: OpenSearch
    Properties:
      CollectionEndpoint: !GetAtt Collection.CollectionEndpoint
      IndexName: !If [Titan, !Sub "titan-${EmbeddingDimension}", !Select [1, !Split [".", !Ref EmbeddingModel]]]
      Settings:
        Index: { Knn: true }
      Mappings:
        Properties:
          vector:
            Type: knn_vector
            Dimension: !Ref EmbeddingDimension
            Method: { Name: hnsw, Engine: faiss, SpaceType: l2 } # Bedrock filters only with faiss.
          AMAZON_BEDROCK_TEXT: { Type: text }
          AMAZON_BEDROCK_METADATA: { Type: text, Index: false }

  # A new index takes up to a minute to show, and a Knowledge Base that is created sooner fails.
  CollectionIndexReady:
    Type: Custom::Wait
    Condition: OpenSearch
    DependsOn: CollectionIndex
    Properties:
      ServiceToken: !GetAtt WaitFunction.Arn
      ServiceTimeout: 600
      IndexName: !If [Titan, !Sub "titan-${EmbeddingDimension}", !Select [1, !Split [".", !Ref EmbeddingModel]]]

  WaitFunction:
    Type: AWS::Lambda::Function
    Condition: OpenSearch
    Properties:
      Description: Gives back the name of a new index, once that has had time to show.
      Role: !GetAtt WaitFunctionRole.Arn
      Runtime: python3.13
      Handler: index.handler
      Timeout: 180
      Code:
        ZipFile: |
          import time
          import cfnresponse

          def handler(event, context):
              time.sleep(0 if event["RequestType"] == "Delete" else 90)
              name = event["ResourceProperties"]["IndexName"]
              cfnresponse.send(event, context, cfnresponse.SUCCESS, {}, name)

  WaitFunctionRole:
    Type: AWS::IAM::Role
    Condition: OpenSearch
    Properties:
      Path: !If [HasRolePath, !Ref RolePath, !Ref AWS::NoValue]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: lambda.amazonaws.com }
            Action: sts:AssumeRole

  # The Knowledge Base

  KnowledgeBaseRole:
    Type: AWS::IAM::Role
    Condition: OwnKnowledgeBase
    Properties:
      Path: !If [HasRolePath, !Ref RolePath, !Ref AWS::NoValue]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: bedrock.amazonaws.com }
            Action: sts:AssumeRole
            Condition:
              StringEquals: { aws:SourceAccount: !Ref AWS::AccountId }
              ArnLike:
                aws:SourceArn: !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:knowledge-base/*
      # Inline, so that it outlasts the data source, which needs it to delete its vectors.
      Policies:
        - PolicyName: Index
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [s3:ListBucket, s3:GetObject]
                Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/docs/*"]
                Condition:
                  StringEquals: { aws:ResourceAccount: !Ref AWS::AccountId }
              - !If
                - S3Vectors
                - Effect: Allow
                  Action:
                    - s3vectors:GetIndex
                    - s3vectors:GetVectors
                    - s3vectors:PutVectors
                    - s3vectors:QueryVectors
                    - s3vectors:DeleteVectors
                  # Any index of this stack: a replaced one is emptied after its successor exists.
                  Resource: !Sub ${VectorBucket.VectorBucketArn}/index/*
                - Effect: Allow
                  Action: aoss:APIAccessAll # It opens only a collection whose policy names this role.
                  Resource: !Sub arn:${AWS::Partition}:aoss:${AWS::Region}:${AWS::AccountId}:collection/*
              - !If
                - HasKey
                - Effect: Allow
                  Action: [kms:Decrypt, kms:GenerateDataKey] # For a job's own files too.
                  Resource: !Ref KmsKeyArn
                - !Ref AWS::NoValue
              - Effect: Allow
                Action: bedrock:InvokeModel
                Resource:
                  - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}::foundation-model/${EmbeddingModel}
                  - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}::foundation-model/cohere.rerank-v3-5:0
              - Effect: Allow
                Action: bedrock:Rerank
                Resource: "*" # The action takes no resource.

  # A replacement is created while the old resource still exists, and under the same name that
  # fails. So every setting that forces one is part of the name, here and in the data source.
  KnowledgeBase:
    Type: AWS::Bedrock::KnowledgeBase
    Condition: OwnKnowledgeBase
    Properties:
      Name: !Join
        - "-"
        - - !Ref Bucket
          - !If [Titan, !Ref EmbeddingDimension, !Select [1, !Split [".", !Ref EmbeddingModel]]]
          - !If [OpenSearch, opensearch, !Ref AWS::NoValue]
          - !If [HasKey, !Select [1, !Split ["/", !Sub "${KmsKeyArn}/default"]], !Ref AWS::NoValue]
      Description: !Sub Websites of the sitekb stack ${AWS::StackName}
      RoleArn: !GetAtt KnowledgeBaseRole.Arn
      KnowledgeBaseConfiguration:
        Type: VECTOR
        VectorKnowledgeBaseConfiguration:
          EmbeddingModelArn: !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}::foundation-model/${EmbeddingModel}
          EmbeddingModelConfiguration: !If
            - Titan
            - BedrockEmbeddingModelConfiguration:
                Dimensions: !Ref EmbeddingDimension
            - !Ref AWS::NoValue # Bedrock refuses a dimension for a model that has only one.
      StorageConfiguration: !If
        - S3Vectors
        - Type: S3_VECTORS
          S3VectorsConfiguration:
            IndexArn: !GetAtt VectorIndex.IndexArn
        - Type: OPENSEARCH_SERVERLESS
          OpensearchServerlessConfiguration:
            CollectionArn: !GetAtt Collection.Arn
            VectorIndexName: !Ref CollectionIndexReady
            FieldMapping:
              VectorField: vector
              TextField: AMAZON_BEDROCK_TEXT
              MetadataField: AMAZON_BEDROCK_METADATA

  DataSource:
    Type: AWS::Bedrock::DataSource
    DependsOn: BucketPolicy
    Properties:
      Name: !If
        - HierarchicalChunks
        - !Sub ${Bucket}-${ChunkingStrategy}-${ChunkTokens}-${ParentChunkTokens}
        - !Sub ${Bucket}-${ChunkingStrategy}-${ChunkTokens}-${ChunkOverlapPercent}
      Description: !Sub Documents of the sitekb stack ${AWS::StackName}
      KnowledgeBaseId: !If [OwnKnowledgeBase, !Ref KnowledgeBase, !Ref ExistingKnowledgeBaseId]
      DataDeletionPolicy: DELETE # RETAIN would leave a replaced data source's chunks in every answer.
      ServerSideEncryptionConfiguration: !If
        - EncryptedJobs
        - KmsKeyArn: !Ref KmsKeyArn
        - !Ref AWS::NoValue
      DataSourceConfiguration: !If
        - ManagedKnowledgeBase
        - Type: MANAGED_KNOWLEDGE_BASE_CONNECTOR
          ManagedKnowledgeBaseConnectorConfiguration:
            ConnectorParameters:
              type: S3
              version: "1"
              connectionConfiguration:
                bucketName: !Ref Bucket
                bucketOwnerAccountId: !Ref AWS::AccountId
              filterConfiguration:
                inclusionPrefixes: [docs/]
        - Type: S3
          S3Configuration:
            BucketArn: !GetAtt Bucket.Arn
            InclusionPrefixes: [docs/]
      VectorIngestionConfiguration: !If
        - ManagedKnowledgeBase
        - !Ref AWS::NoValue
        - ChunkingConfiguration:
            ChunkingStrategy: !Ref ChunkingStrategy
            FixedSizeChunkingConfiguration: !If
              - FixedSizeChunks
              - MaxTokens: !Ref ChunkTokens
                OverlapPercentage: !Ref ChunkOverlapPercent
              - !Ref AWS::NoValue
            SemanticChunkingConfiguration: !If
              - SemanticChunks
              - MaxTokens: !Ref ChunkTokens
                BreakpointPercentileThreshold: 95
                BufferSize: 1
              - !Ref AWS::NoValue
            HierarchicalChunkingConfiguration: !If
              - HierarchicalChunks
              - LevelConfigurations:
                  - MaxTokens: !Ref ParentChunkTokens
                  - MaxTokens: !Ref ChunkTokens
                OverlapTokens: 60
              - !Ref AWS::NoValue

  # The workflow

  DispatchFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Starts an execution for each site that is due or needs cleaning up, and reports the sites' health.
      Handler: handlers.dispatch.handler
      Timeout: 300
      Environment:
        Variables:
          SITEKB_ALERT_TOPIC_ARN: !Ref AlertTopic
          SITEKB_SEEDS: !Ref Seeds
          # So that it sees when a new data source is owed a sync.
          SITEKB_KNOWLEDGE_BASE_ID: !If [OwnKnowledgeBase, !Ref KnowledgeBase, !Ref ExistingKnowledgeBaseId]
          SITEKB_DATA_SOURCE_ID: !GetAtt DataSource.DataSourceId
      Events:
        Refresh:
          Type: ScheduleV2
          Properties:
            OmitName: true # The default name is the same in every stack.
            RoleArn: !GetAtt DispatchFunctionRefreshRole.Arn
            ScheduleExpression: !Ref Schedule
            Input: '{"trigger": "schedule", "time": "<aws.scheduler.scheduled-time>"}'
        Hourly:
          Type: ScheduleV2
          Properties:
            OmitName: true
            RoleArn: !GetAtt DispatchFunctionHourlyRole.Arn
            ScheduleExpression: rate(1 hour)
            Input: '{"trigger": "hourly", "time": "<aws.scheduler.scheduled-time>"}'
        Stopped: # An execution that ends in these ways cannot clean up after itself.
          Type: EventBridgeRule
          Properties:
            Pattern:
              source: [aws.states]
              detail-type: [Step Functions Execution Status Change]
              detail:
                stateMachineArn: [!Ref StateMachine]
                status: [ABORTED, TIMED_OUT]
      EventInvokeConfig:
        DestinationConfig:
          OnFailure: { Type: SQS, Destination: !GetAtt DeadLetterQueue.Arn }
      Policies:
        - Statement:
            - Effect: Allow
              Action: s3:ListBucket # Without it, a missing key is a 403 and not a 404.
              Resource: !GetAtt Bucket.Arn
            - Effect: Allow
              Action: s3:GetObject
              Resource: !Sub ${Bucket.Arn}/state/*
            - Effect: Allow
              Action: s3:PutObject
              Resource: !Sub ${Bucket.Arn}/state/sites/*/dispatched.json
            - Effect: Allow
              Action: sns:Publish
              Resource: !Ref AlertTopic
            - Effect: Allow
              Action: states:StartExecution
              Resource: !Ref StateMachine
            - Effect: Allow
              Action: states:DescribeExecution # A site that is still running is not started again.
              Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}:*

  # These two are spelt out because SAM gives a schedule's role no path.
  DispatchFunctionRefreshRole:
    Type: AWS::IAM::Role
    Properties:
      Path: !If [HasRolePath, !Ref RolePath, !Ref AWS::NoValue]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: scheduler.amazonaws.com }
            Action: sts:AssumeRole
      Policies:
        - PolicyName: DispatchFunctionRefreshLambdaPolicy
          PolicyDocument:
            Statement:
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !GetAtt DispatchFunction.Arn

  DispatchFunctionHourlyRole:
    Type: AWS::IAM::Role
    Properties:
      Path: !If [HasRolePath, !Ref RolePath, !Ref AWS::NoValue]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: scheduler.amazonaws.com }
            Action: sts:AssumeRole
      Policies:
        - PolicyName: DispatchFunctionHourlyLambdaPolicy
          PolicyDocument:
            Statement:
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !GetAtt DispatchFunction.Arn

  StateMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      RolePath: !If [HasRolePath, !Ref RolePath, !Ref AWS::NoValue]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      Name: !Ref AWS::StackName # Known in advance, so that a function's policy can name executions.
      DefinitionUri: sam/workflow.asl.json
      DefinitionSubstitutions:
        CrawlFunction: !GetAtt CrawlFunction.Arn
        ReconcileFunction: !GetAtt ReconcileFunction.Arn
      Policies:
        - Statement:
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource: [!GetAtt CrawlFunction.Arn, !GetAtt ReconcileFunction.Arn]

  CrawlFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Finds a site's pages and has them fetched into landing/, one slice a call.
      Handler: handlers.crawl.handler
      MemorySize: !Ref MemoryMb
      EphemeralStorage: { Size: 10240 }
      Role: !GetAtt CrawlFunctionRole.Arn
      VpcConfig: !If # No other function talks to a site.
        - InVpc
        - SubnetIds: !Split [",", !Ref SubnetIds]
          SecurityGroupIds: !Split [",", !Ref SecurityGroupIds]
        - !Ref AWS::NoValue
      Layers:
        - !If [HasCertificates, !Ref CertificatesLayerArn, !Ref AWS::NoValue]
      Environment:
        Variables:
          REQUESTS_CA_BUNDLE: !If [HasCertificates, /opt/ca-bundle.pem, !Ref AWS::NoValue]
          SITEKB_SEEDS: !Ref Seeds
          SITEKB_MAX_PAGES: !Ref MaxPages
          SITEKB_MONTHLY_BUDGET_USD: !Ref MonthlyBudgetUsd
          SITEKB_SECRET_ARN: !Ref TokenSecret
          SITEKB_CUSTOMER_ID: !Ref CustomerId
          SITEKB_DELIVERY_ROLE_ARN: !If [HasCustomerId, !GetAtt DeliveryRole.Arn, ""]
          SITEKB_UNLOCKER_ZONE: !Ref UnlockerZone
          SITEKB_ALERT_TOPIC_ARN: !Ref AlertTopic
          SITEKB_KNOWLEDGE_BASE_ID: !If [OwnKnowledgeBase, !Ref KnowledgeBase, !Ref ExistingKnowledgeBaseId]
          SITEKB_DATA_SOURCE_ID: !GetAtt DataSource.DataSourceId

  # Spelt out because SAM would grant the rights for a VPC even to a function that is in none.
  CrawlFunctionRole:
    Type: AWS::IAM::Role
    Properties:
      Path: !If [HasRolePath, !Ref RolePath, !Ref AWS::NoValue]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: lambda.amazonaws.com }
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !If
          - InVpc
          - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AWSLambdaVPCAccessExecutionRole
          - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole
      Policies:
        - PolicyName: CrawlFunctionRolePolicy0
          PolicyDocument:
            Statement:
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt Bucket.Arn
              - Effect: Allow
                Action: s3:GetObject
                Resource: !Sub ${Bucket.Arn}/docs/*
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:AbortMultipartUpload]
                Resource: !Sub ${Bucket.Arn}/landing/*
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
                Resource: !Sub ${Bucket.Arn}/state/*
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: !Ref TokenSecret
              - Effect: Allow
                Action: states:DescribeExecution # Is the holder of the site's lock still running?
                Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}:*
              # These three are for the checks before a run's first paid request.
              - Effect: Allow
                Action: [bedrock:GetKnowledgeBase, bedrock:GetDataSource, bedrock:Retrieve]
                Resource: !If
                  - OwnKnowledgeBase
                  - !GetAtt KnowledgeBase.KnowledgeBaseArn
                  - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:knowledge-base/${ExistingKnowledgeBaseId}
              - Effect: Allow
                Action: s3vectors:GetIndex
                Resource: !If
                  - S3Vectors
                  - !GetAtt VectorIndex.IndexArn
                  - !Sub arn:${AWS::Partition}:s3vectors:${AWS::Region}:${AWS::AccountId}:bucket/*/index/*
              - Effect: Allow
                Action: servicequotas:GetServiceQuota # Titan V2's requests and tokens a minute.
                Resource:
                  - !Sub arn:${AWS::Partition}:servicequotas:${AWS::Region}:${AWS::AccountId}:bedrock/L-26C560CE
                  - !Sub arn:${AWS::Partition}:servicequotas:${AWS::Region}:${AWS::AccountId}:bedrock/L-DE641971
              - Effect: Allow
                Action: sns:Publish
                Resource: !Ref AlertTopic

  NormalizeFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Turns one delivered file into documents and a receipt.
      Handler: handlers.normalize.handler
      Events:
        Delivered:
          Type: S3
          Properties:
            Bucket: !Ref Bucket
            Events: s3:ObjectCreated:*
            Filter:
              S3Key:
                Rules:
                  - { Name: prefix, Value: landing/ }
      EventInvokeConfig:
        DestinationConfig:
          OnFailure: { Type: SQS, Destination: !GetAtt DeadLetterQueue.Arn }

  # Apart from its function, or bucket, function and role would form a circle.
  NormalizePolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: Normalize
      Roles: [!Ref NormalizeFunctionRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !GetAtt Bucket.Arn
          - Effect: Allow
            Action: s3:GetObject
            Resource: !Sub ${Bucket.Arn}/landing/*
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject]
            Resource: [!Sub "${Bucket.Arn}/docs/*", !Sub "${Bucket.Arn}/state/*"]
          - Effect: Allow
            Action: states:StartExecution # A sync, if it finds that it wrote after its run's end.
            Resource: !Ref StateMachine

  ReconcileFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Removes vanished pages, syncs the Knowledge Base and verifies the result.
      Handler: handlers.reconcile.handler
      MemorySize: !Ref MemoryMb
      Environment:
        Variables:
          SITEKB_KNOWLEDGE_BASE_ID: !If [OwnKnowledgeBase, !Ref KnowledgeBase, !Ref ExistingKnowledgeBaseId]
          SITEKB_DATA_SOURCE_ID: !GetAtt DataSource.DataSourceId
          SITEKB_ALERT_TOPIC_ARN: !Ref AlertTopic
          SITEKB_UNLOCKER_ZONE: !Ref UnlockerZone
          SITEKB_MONTHLY_BUDGET_USD: !Ref MonthlyBudgetUsd
      Policies:
        - Statement:
            - Effect: Allow
              Action: s3:ListBucket
              Resource: !GetAtt Bucket.Arn
            - Effect: Allow
              Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
              Resource: [!Sub "${Bucket.Arn}/docs/*", !Sub "${Bucket.Arn}/state/*"]
            # For `forget --purge`, which always looks, as versioning can be turned on from outside.
            - Effect: Allow
              Action: s3:ListBucketVersions
              Resource: !GetAtt Bucket.Arn
            - !If
              - Versioned
              - Effect: Allow
                Action: s3:DeleteObjectVersion
                Resource: !Sub ${Bucket.Arn}/*
              - !Ref AWS::NoValue
            - Effect: Allow
              Action:
                - bedrock:StartIngestionJob
                - bedrock:GetIngestionJob
                - bedrock:GetKnowledgeBaseDocuments
                - bedrock:ListKnowledgeBaseDocuments
                - bedrock:Retrieve
              Resource: !If
                - OwnKnowledgeBase
                - !GetAtt KnowledgeBase.KnowledgeBaseArn
                - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:knowledge-base/${ExistingKnowledgeBaseId}
            - !If
              - HasGraphModel
              - Effect: Allow
                Action: bedrock:InvokeModel
                Resource: # The id names one of these.
                  - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}::foundation-model/${GraphModel}
                  - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/${GraphModel}
              - !Ref AWS::NoValue
            - !If
              - HasGraphModel
              - Effect: Allow # A profile routes to its model, in any Region.
                Action: bedrock:InvokeModel
                Resource: !Sub arn:${AWS::Partition}:bedrock:*::foundation-model/*
                Condition:
                  StringEquals:
                    bedrock:InferenceProfileArn: !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/${GraphModel}
              - !Ref AWS::NoValue
            - Effect: Allow
              Action: sns:Publish
              Resource: !Ref AlertTopic
            - Effect: Allow
              Action: states:StartExecution # A sync, after a write that came too late.
              Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}

  # The key opens only what a role may already read or write, and only through that service.
  KeyPolicy:
    Type: AWS::IAM::Policy
    Condition: HasKey
    Properties:
      PolicyName: UseTheKey
      Roles:
        - !Ref DispatchFunctionRole
        - !Ref CrawlFunctionRole
        - !Ref NormalizeFunctionRole
        - !Ref ReconcileFunctionRole
        - !If [HasCustomerId, !Ref DeliveryRole, !Ref AWS::NoValue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [kms:Decrypt, kms:GenerateDataKey]
            Resource: !Ref KmsKeyArn
            Condition:
              StringEquals:
                kms:ViaService:
                  - !Sub s3.${AWS::Region}.amazonaws.com
                  - !Sub secretsmanager.${AWS::Region}.amazonaws.com
                  - !Sub sns.${AWS::Region}.amazonaws.com
                  - !Sub sqs.${AWS::Region}.amazonaws.com

  # Operation

  OperatorPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: What the sitekb command needs in order to work with this stack.
      Path: !If [HasRolePath, !Ref RolePath, !Ref AWS::NoValue]
      PolicyDocument:
        Fn::Transform:
          Name: AWS::Include
          Parameters:
            Location: sam/operator-policy.yaml

  ReaderPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Search and answers from this stack, with no token and no runs.
      Path: !If [HasRolePath, !Ref RolePath, !Ref AWS::NoValue]
      PolicyDocument:
        Fn::Transform:
          Name: AWS::Include
          Parameters:
            Location: sam/reader-policy.yaml

  LogGroup:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  DeadLetterQueue:
    Type: AWS::SQS::Queue
    Properties:
      MessageRetentionPeriod: 1209600 # 14 days, the longest.
      SqsManagedSseEnabled: !If [HasKey, !Ref AWS::NoValue, true]
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  AlertTopic:
    Type: AWS::SNS::Topic
    Properties:
      # Unencrypted without your own key, as alarms cannot publish under the one that AWS manages.
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  AlertSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlertEmail
    Properties:
      TopicArn: !Ref AlertTopic
      Protocol: email
      Endpoint: !Ref AlertEmail

  FailedRunAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: !Sub A run failed or timed out. See `sitekb status --stack ${AWS::StackName}`.
      Metrics:
        - Id: total
          Expression: SUM([reported, failed, timeouts])
        - Id: reported
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: sitekb
              MetricName: RunsFailed
              Dimensions: [{ Name: stack, Value: !Ref AWS::StackName }]
        # These two count the runs that could not report their own end.
        - Id: failed
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: AWS/States
              MetricName: ExecutionsFailed
              Dimensions: [{ Name: StateMachineArn, Value: !Ref StateMachine }]
        - Id: timeouts
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: AWS/States
              MetricName: ExecutionsTimedOut
              Dimensions: [{ Name: StateMachineArn, Value: !Ref StateMachine }]
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlertTopic]

  HeldRunAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: !Sub >-
        A run would have removed many pages, and removed none. If they are really gone, run
        `sitekb approve SITE --stack ${AWS::StackName}`.
      Namespace: sitekb
      MetricName: RunsHeld
      Dimensions: [{ Name: stack, Value: !Ref AWS::StackName }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlertTopic]

  FailedSyncAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: !Sub >-
        The Knowledge Base lags behind the documents. The hourly check tries again, and so does
        `sitekb sync --stack ${AWS::StackName}`.
      Namespace: sitekb
      MetricName: SyncsFailed
      Dimensions: [{ Name: stack, Value: !Ref AWS::StackName }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlertTopic]

  DeadLetterAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: !Sub A function gave up on an event. The event and its error are in ${DeadLetterQueue}.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{ Name: QueueName, Value: !GetAtt DeadLetterQueue.QueueName }]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlertTopic]

  OverdueSiteAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: !Sub >-
        A site has stopped refreshing or, if data is missing, the hourly check has stopped. See
        `sitekb status --stack ${AWS::StackName}`.
      Namespace: sitekb
      MetricName: OverdueSites
      Dimensions: [{ Name: stack, Value: !Ref AWS::StackName }]
      Statistic: Maximum
      Period: 7200
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      # Silence alerts too, but only once there has been data: a new alarm is born with
      # insufficient data, and acts on a change of state. `breaching` would alert at deployment.
      TreatMissingData: missing
      InsufficientDataActions: [!Ref AlertTopic]
      AlarmActions: [!Ref AlertTopic]

  StalePagesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: !Sub >-
        Some pages go on failing, and will be removed at max_stale_days. See
        `sitekb status --stack ${AWS::StackName}`.
      Namespace: sitekb
      MetricName: LongStalePages
      Dimensions: [{ Name: stack, Value: !Ref AWS::StackName }]
      Statistic: Maximum
      Period: 7200
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlertTopic]

# `sitekb --stack` learns everything about the stack from these. An output cannot be empty.
Outputs:
  BucketName:
    Value: !Ref Bucket
  StateMachineArn:
    Value: !Ref StateMachine
  KnowledgeBaseId:
    Value: !If [OwnKnowledgeBase, !Ref KnowledgeBase, !Ref ExistingKnowledgeBaseId]
  DataSourceId:
    Value: !GetAtt DataSource.DataSourceId
  SecretArn:
    Description: Holds the tokens and passwords.
    Value: !Ref TokenSecret
  AlertTopicArn:
    Value: !Ref AlertTopic
  DeadLetterQueueUrl:
    Value: !Ref DeadLetterQueue
  LogGroupName:
    Value: !Ref LogGroup
  OperatorPolicyArn:
    Description: Attach it to whoever runs `sitekb --stack`.
    Value: !Ref OperatorPolicy
  ReaderPolicyArn:
    Description: Attach it to whoever only searches and asks.
    Value: !Ref ReaderPolicy
  Seeds:
    Value: !Ref Seeds
  EmbeddingDimension:
    Condition: OwnKnowledgeBase
    Value: !Ref EmbeddingDimension
  CustomerId:
    Condition: HasCustomerId
    Value: !Ref CustomerId
  DeliveryRoleArn:
    Condition: HasCustomerId
    Value: !GetAtt DeliveryRole.Arn
  UnlockerZone:
    Condition: HasUnlockerZone
    Value: !Ref UnlockerZone
  SerpZone:
    Condition: HasSerpZone
    Value: !Ref SerpZone
