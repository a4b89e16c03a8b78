AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: sitekb keeps an Amazon Bedrock Knowledge Base in step with a website.

Parameters:
  Seeds:
    Type: String
    Description: Addresses to crawl, separated by commas. Each is a site until sites.toml is published.
    MinLength: 1
    MaxLength: 2000 # A function's whole environment is limited to 4 KB.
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
  Schedule:
    Type: String
    Description: When to refresh, in UTC. A rate() also fires at deployment, before the token is set.
    Default: cron(0 3 ? * SUN *)
    AllowedPattern: (cron|rate)\(.+\)
    ConstraintDescription: must be a schedule expression such as cron(0 3 ? * SUN *)
  AlertEmail:
    Type: String
    Description: Address that receives alerts. Optional.
    Default: ""
    AllowedPattern: ([^@\s,]+@[^@\s,]+)?
    ConstraintDescription: must be one email address
  MaxPages:
    Type: Number
    Description: Fetches in one run of a site from Seeds.
    Default: 5000
    MinValue: 1
  MonthlyBudgetUsd:
    Type: Number
    Description: Paid fetching stops for the month at this estimated cost.
    Default: 50
    MinValue: 0
  EmbeddingDimension:
    Type: Number
    Description: Size of a Titan Text Embeddings V2 vector. A change replaces the Knowledge Base.
    Default: 1024
    AllowedValues: [256, 512, 1024]
  ChunkingStrategy:
    Type: String
    Description: How documents are split. With NONE, Bedrock refuses a page above 8,192 tokens.
    Default: FIXED_SIZE
    AllowedValues: [FIXED_SIZE, SEMANTIC, NONE]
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
  MemoryMb:
    Type: Number
    Description: Memory of the largest functions. Some new accounts allow only 512.
    Default: 3008
    AllowedValues: [512, 1024, 1769, 3008, 6144, 10240]
  Architecture:
    Type: String
    Description: Keep arm64, unless `sam build` was given the same override.
    Default: arm64
    AllowedValues: [arm64, x86_64]

Rules:
  ExistingKnowledgeBaseHasRole:
    RuleCondition: !Not [!Equals [!Ref ExistingKnowledgeBaseId, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref ExistingKnowledgeBaseRoleArn, ""]]
        AssertDescription: ExistingKnowledgeBaseId needs ExistingKnowledgeBaseRoleArn.

Conditions:
  HasCustomerId: !Not [!Equals [!Ref CustomerId, ""]]
  HasUnlockerZone: !Not [!Equals [!Ref UnlockerZone, ""]]
  HasSerpZone: !Not [!Equals [!Ref SerpZone, ""]]
  HasAlertEmail: !Not [!Equals [!Ref AlertEmail, ""]]
  OwnKnowledgeBase: !Equals [!Ref ExistingKnowledgeBaseId, ""]
  ManagedKnowledgeBase: !And
    - !Not [!Condition OwnKnowledgeBase]
    - !Equals [!Ref ExistingKnowledgeBaseType, MANAGED]
  FixedSizeChunks: !Equals [!Ref ChunkingStrategy, FIXED_SIZE]
  SemanticChunks: !Equals [!Ref ChunkingStrategy, SEMANTIC]
  LittleMemory: !Or [!Equals [!Ref MemoryMb, "512"], !Equals [!Ref MemoryMb, "1024"]]

Globals:
  Function:
    CodeUri: sam/function
    Runtime: python3.13
    Architectures: [!Ref Architecture]
    MemorySize: !If [LittleMemory, !Ref MemoryMb, 1769] # 1769 is one whole vCPU.
    Timeout: 900
    LoggingConfig:
      LogGroup: !Ref LogGroup
    Environment:
      Variables:
        # Spelt out because the bucket refers to the normalizer, which so cannot refer back.
        SITEKB_BUCKET: !Sub
          - sitekb-${AWS::AccountId}-${Suffix}
          - Suffix: !Select [0, !Split ["-", !Select [2, !Split ["/", !Ref AWS::StackId]]]]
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
          - ServerSideEncryptionByDefault: { SSEAlgorithm: AES256 }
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
      Description: !Sub Bright Data API token. Set it with `sitekb token --stack ${AWS::StackName}`.

  DeliveryRole:
    Type: AWS::IAM::Role
    Condition: HasCustomerId
    Properties:
      Description: Assumed by Bright Data to deliver snapshots.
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

  # The Knowledge Base

  VectorBucket:
    Type: AWS::S3Vectors::VectorBucket
    Condition: OwnKnowledgeBase

  VectorIndex:
    Type: AWS::S3Vectors::Index
    Condition: OwnKnowledgeBase
    Properties:
      VectorBucketArn: !GetAtt VectorBucket.VectorBucketArn
      DataType: float32
      Dimension: !Ref EmbeddingDimension
      DistanceMetric: cosine
      MetadataConfiguration:
        # Filterable metadata is limited to 2 KB a vector, and these two hold the chunk itself.
        NonFilterableMetadataKeys: [AMAZON_BEDROCK_TEXT, AMAZON_BEDROCK_METADATA]

  KnowledgeBaseRole:
    Type: AWS::IAM::Role
    Condition: OwnKnowledgeBase
    Properties:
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
                Action: bedrock:InvokeModel
                Resource:
                  - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}::foundation-model/amazon.titan-embed-text-v2:0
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
      Name: !Sub ${Bucket}-${EmbeddingDimension}
      Description: !Sub Websites of the sitekb stack ${AWS::StackName}
      RoleArn: !GetAtt KnowledgeBaseRole.Arn
      KnowledgeBaseConfiguration:
        Type: VECTOR
        VectorKnowledgeBaseConfiguration:
          EmbeddingModelArn: !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}::foundation-model/amazon.titan-embed-text-v2:0
          EmbeddingModelConfiguration:
            BedrockEmbeddingModelConfiguration:
              Dimensions: !Ref EmbeddingDimension
      StorageConfiguration:
        Type: S3_VECTORS
        S3VectorsConfiguration:
          IndexArn: !GetAtt VectorIndex.IndexArn

  DataSource:
    Type: AWS::Bedrock::DataSource
    DependsOn: BucketPolicy
    Properties:
      Name: !Sub ${Bucket}-${ChunkingStrategy}-${ChunkTokens}-${ChunkOverlapPercent}
      Description: !Sub Documents of the sitekb stack ${AWS::StackName}
      KnowledgeBaseId: !If [OwnKnowledgeBase, !Ref KnowledgeBase, !Ref ExistingKnowledgeBaseId]
      DataDeletionPolicy: DELETE # RETAIN would leave a replaced data source's chunks in every answer.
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
      Events:
        Refresh:
          Type: ScheduleV2
          Properties:
            OmitName: true # The default name is the same in every stack.
            ScheduleExpression: !Ref Schedule
            Input: '{"trigger": "schedule", "time": "<aws.scheduler.scheduled-time>"}'
        Hourly:
          Type: ScheduleV2
          Properties:
            OmitName: true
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

  StateMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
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
      Environment:
        Variables:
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
      Policies:
        - Statement:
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
              Action: [bedrock:GetKnowledgeBase, bedrock:GetDataSource]
              Resource: !If
                - OwnKnowledgeBase
                - !GetAtt KnowledgeBase.KnowledgeBaseArn
                - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:knowledge-base/${ExistingKnowledgeBaseId}
            - Effect: Allow
              Action: s3vectors:GetIndex
              Resource: !If
                - OwnKnowledgeBase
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
      Policies:
        - Statement:
            - Effect: Allow
              Action: s3:ListBucket
              Resource: !GetAtt Bucket.Arn
            - Effect: Allow
              Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
              Resource: [!Sub "${Bucket.Arn}/docs/*", !Sub "${Bucket.Arn}/state/*"]
            - Effect: Allow
              Action:
                - bedrock:StartIngestionJob
                - bedrock:GetIngestionJob
                - bedrock:ListKnowledgeBaseDocuments
                - bedrock:Retrieve
              Resource: !If
                - OwnKnowledgeBase
                - !GetAtt KnowledgeBase.KnowledgeBaseArn
                - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:knowledge-base/${ExistingKnowledgeBaseId}
            - Effect: Allow
              Action: sns:Publish
              Resource: !Ref AlertTopic
            - Effect: Allow
              Action: states:StartExecution # A sync, after a write that came too late.
              Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}

  # Operation

  OperatorPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: What the sitekb command needs in order to work with this stack.
      PolicyDocument:
        Fn::Transform:
          Name: AWS::Include
          Parameters:
            Location: sam/operator-policy.yaml

  LogGroup:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: 90

  DeadLetterQueue:
    Type: AWS::SQS::Queue
    Properties:
      MessageRetentionPeriod: 1209600 # 14 days, the longest.
      SqsManagedSseEnabled: true

  AlertTopic:
    Type: AWS::SNS::Topic # Unencrypted, as alarms cannot publish under the key that AWS manages.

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
        The Knowledge Base lags behind the documents. The next run tries again, and so does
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
    Description: Holds the Bright Data token.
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
