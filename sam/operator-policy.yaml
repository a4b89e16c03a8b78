# What `sitekb ... --stack NAME` needs. template.yaml includes this file as a managed policy.
# CloudFormation reads it as it is, so it has no short forms such as !Ref, and no [ ] or { }.
Version: "2012-10-17"
Statement:
  - Sid: FindTheStack
    Effect: Allow
    Action: cloudformation:DescribeStacks
    Resource:
      Ref: AWS::StackId

  - Sid: ListTheCorpus
    Effect: Allow
    Action: s3:ListBucket
    Resource:
      Fn::Sub: ${Bucket.Arn}
  # Documents change only through an execution, which holds the site's lock.
  - Sid: ReadDocuments
    Effect: Allow
    Action: s3:GetObject
    Resource:
      Fn::Sub: ${Bucket.Arn}/docs/*
  - Sid: UploadDeliveries
    Effect: Allow
    Action:
      - s3:GetObject
      - s3:PutObject
      - s3:AbortMultipartUpload
    Resource:
      Fn::Sub: ${Bucket.Arn}/landing/*
  # `doctor --live` tests Bedrock with files of its own, in a throw-away site that it then clears.
  - Sid: WriteProbes
    Effect: Allow
    Action:
      - s3:PutObject
      - s3:DeleteObject
    Resource:
      Fn::Sub: ${Bucket.Arn}/docs/doctor-????????/*
  - Sid: ClearProbes
    Effect: Allow
    Action: s3:DeleteObject
    Resource:
      Fn::Sub: ${Bucket.Arn}/landing/doctor-????????/*
  - Sid: PublishAndPause
    Effect: Allow
    Action:
      - s3:GetObject
      - s3:PutObject
      - s3:DeleteObject
    Resource:
      Fn::Sub: ${Bucket.Arn}/state/*

  - Sid: StartRuns
    Effect: Allow
    Action: states:StartExecution
    Resource:
      Ref: StateMachine
  - Sid: FollowRuns
    Effect: Allow
    Action: states:DescribeExecution
    Resource:
      Fn::Sub: arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}:*

  - Sid: KeepTheToken
    Effect: Allow
    Action:
      - secretsmanager:GetSecretValue
      - secretsmanager:PutSecretValue
    Resource:
      Ref: TokenSecret

  - Sid: SearchAndInspect
    Effect: Allow
    Action:
      - bedrock:Retrieve
      - bedrock:GetKnowledgeBase
      - bedrock:GetDataSource
      - bedrock:GetKnowledgeBaseDocuments
      - bedrock:ListKnowledgeBaseDocuments
    Resource:
      Fn::If:
        - OwnKnowledgeBase
        - Fn::Sub: ${KnowledgeBase.KnowledgeBaseArn}
        - Fn::Sub: arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:knowledge-base/${ExistingKnowledgeBaseId}
  # An existing Knowledge Base may keep its vectors in any of the account's indexes.
  - Sid: InspectTheIndex
    Effect: Allow
    Action: s3vectors:GetIndex
    Resource:
      Fn::If:
        - S3Vectors
        - Fn::Sub: ${VectorIndex.IndexArn}
        - Fn::Sub: arn:${AWS::Partition}:s3vectors:${AWS::Region}:${AWS::AccountId}:bucket/*/index/*
  - Sid: ReadEmbeddingQuotas
    Effect: Allow
    Action: servicequotas:GetServiceQuota
    Resource:
      Fn::Sub: arn:${AWS::Partition}:servicequotas:${AWS::Region}:${AWS::AccountId}:bedrock/*
  # An inference profile may route to its model in any Region.
  - Sid: Ask
    Effect: Allow
    Action: bedrock:InvokeModel
    Resource:
      - Fn::Sub: arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/*
      - Fn::Sub: arn:${AWS::Partition}:bedrock:*::foundation-model/*

  - Fn::If:
      - HasKey
      - Sid: UseTheKey
        Effect: Allow
        Action:
          - kms:Decrypt
          - kms:GenerateDataKey
        Resource:
          Ref: KmsKeyArn
        Condition:
          StringEquals:
            kms:ViaService:
              - Fn::Sub: s3.${AWS::Region}.amazonaws.com
              - Fn::Sub: secretsmanager.${AWS::Region}.amazonaws.com
      - Ref: AWS::NoValue
