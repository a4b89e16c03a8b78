# What `sitekb search`, `ask` and `mcp` need, and an application that calls Retrieve. It is written
# as plainly as operator-policy.yaml, and for the same reason.
Version: "2012-10-17"
Statement:
  - Sid: FindTheStack
    Effect: Allow
    Action: cloudformation:DescribeStacks
    Resource:
      Ref: AWS::StackId

  - Sid: Search
    Effect: Allow
    Action: bedrock:Retrieve
    Resource:
      Fn::If:
        - OwnKnowledgeBase
        - Fn::Sub: ${KnowledgeBase.KnowledgeBaseArn}
        - Fn::Sub: arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:knowledge-base/${ExistingKnowledgeBaseId}
  # An inference profile may route to its model in any Region.
  - Sid: Ask
    Effect: Allow
    Action: bedrock:InvokeModel
    Resource:
      - Fn::Sub: arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/*
      - Fn::Sub: arn:${AWS::Partition}:bedrock:*::foundation-model/*

  - Sid: ListTheCorpus
    Effect: Allow
    Action: s3:ListBucket
    Resource:
      Fn::Sub: ${Bucket.Arn}
  # Enough to name the sites, and to tell whether a hit is stale or removed. No earlier text.
  - Sid: ReadTodaysPages
    Effect: Allow
    Action: s3:GetObject
    Resource:
      - Fn::Sub: ${Bucket.Arn}/docs/*
      - Fn::Sub: ${Bucket.Arn}/state/config.json
      - Fn::Sub: ${Bucket.Arn}/state/sites/*/manifest.jsonl.gz
      - Fn::Sub: ${Bucket.Arn}/state/sites/*/reports/*
  # The graph is built from these, which also hold the last 30 days' earlier texts.
  - Fn::If:
      - HasGraphModel
      - Sid: ReadTheGraph
        Effect: Allow
        Action: s3:GetObject
        Resource:
          - Fn::Sub: ${Bucket.Arn}/state/sites/*/graph/*
          - Fn::Sub: ${Bucket.Arn}/state/sites/*/versions/*
      - Ref: AWS::NoValue
  - Fn::If:
      - HasKey
      - Sid: UseTheKey
        Effect: Allow
        Action: kms:Decrypt
        Resource:
          Ref: KmsKeyArn
        Condition:
          StringEquals:
            kms:ViaService:
              - Fn::Sub: s3.${AWS::Region}.amazonaws.com
      - Ref: AWS::NoValue
