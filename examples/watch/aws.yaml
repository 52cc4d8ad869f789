AWSTemplateFormatVersion: "2010-09-09"
Description: The EventBridge rule, the SQS queue and the IAM policy of one tiersecret --watch Deployment, or of one shard.

Parameters:
  NamePrefix:
    Type: String
    MinLength: 1
    Description: The prefix that the names of the sources share, without a leading slash.

Resources:
  Queue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 120
      MessageRetentionPeriod: 3600 # an older event is redundant, because the loop starts with a pass over all tenants

  Rule:
    Type: AWS::Events::Rule
    Properties:
      EventPattern:
        source: [aws.secretsmanager, aws.ssm]
        detail-type: [Secret Label Updated, Parameter Store Change]
      Targets:
      - Id: queue
        Arn: !GetAtt Queue.Arn

  QueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Queue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
        - Effect: Allow
          Principal: {Service: events.amazonaws.com}
          Action: sqs:SendMessage
          Resource: !GetAtt Queue.Arn
          Condition:
            ArnEquals:
              aws:SourceArn: !GetAtt Rule.Arn

  # Add kms:Decrypt for a source with a customer managed key, and sts:AssumeRole for a tenant's role.
  Policy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
        - Effect: Allow
          Action: [sqs:ReceiveMessage, sqs:DeleteMessage]
          Resource: !GetAtt Queue.Arn
        - Effect: Allow
          Action: [secretsmanager:GetSecretValue, secretsmanager:ListSecretVersionIds]
          Resource: !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${NamePrefix}*
        - Effect: Allow
          Action: [ssm:GetParameter, ssm:GetParameterHistory]
          Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/${NamePrefix}*

Outputs:
  QueueUrl:
    Value: !Ref Queue
  PolicyArn:
    Value: !Ref Policy
